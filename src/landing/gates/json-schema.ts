import type { AnySchema, ErrorObject, ValidateFunction } from "ajv";
import { parseJson } from "../../agents/acp/json.js";
import { BroodError, messageOf } from "../../lifecycle/index.js";

export type JsonSchema = Record<string, unknown> | boolean;

type Reading = { output: unknown } | { faults: string[] };

const MOST_FAULTS = 10;

/** Gives the function that reads a message against the schema. Throws a usage error if that is no JSON Schema. */
export async function compileSchema(schema: JsonSchema): Promise<(message: string) => Reading> {
  const isValid = await validatorOf(schema);
  return (message) => {
    let faults: string[] | undefined;
    for (const output of valuesIn(message)) {
      if (isValid(output)) return { output };
      faults ??= (isValid.errors ?? []).slice(0, MOST_FAULTS).map(describe);
    }
    return { faults: faults ?? ["There is no JSON in it."] };
  };
}

/** Each schema gets a validator of its own, so that none is kept and two may have the same `$id`. */
async function validatorOf(schema: JsonSchema): Promise<ValidateFunction> {
  const { $schema = "", $async: _, ...rest } = typeof schema === "boolean" ? {} : schema;
  const isOld = /draft-0/.test(String($schema)) || ($schema === "" && /"items":\[/.test(JSON.stringify(rest)));
  const Ajv = isOld
    ? (await import("ajv")).Ajv
    : /2019-09/.test(String($schema))
      ? (await import("ajv/dist/2019.js")).Ajv2019
      : (await import("ajv/dist/2020.js")).Ajv2020;
  const ajv = new Ajv({ allErrors: true, strict: false, logger: false });
  (await import("ajv-formats")).default.default(ajv);
  try {
    return ajv.compile((typeof schema === "boolean" ? schema : rest) as Exclude<AnySchema, { $async: true }>);
  } catch (error) {
    throw new BroodError("usage", `schema: that is not a JSON Schema that can be used: ${messageOf(error)}.`);
  }
}

/** Models wrap JSON in a code fence or a sentence. The whole message comes first, then the last fence. */
function* valuesIn(message: string): Generator<unknown> {
  const fenced = message.split(/^\s{0,3}```.*$/m).filter((_, at) => at % 2 === 1);
  const spans = ["{}", "[]"].map(([open = "", close = ""]) =>
    message.slice(message.indexOf(open), message.lastIndexOf(close) + 1),
  );
  for (const candidate of [message, ...fenced.reverse(), spans.sort((a, b) => b.length - a.length)[0] ?? ""]) {
    const value = parseJson(candidate);
    if (value === undefined) continue;
    yield value;
    // A part of a value is not that value.
    if (candidate === message) return;
  }
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const named = params.additionalProperty ?? params.allowedValues;
  return `${instancePath || "The value"} ${message}${named === undefined ? "" : `: ${JSON.stringify(named)}`}.`;
}
