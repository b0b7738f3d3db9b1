import { isDeepStrictEqual } from "node:util";
import type { AnySchema, ErrorObject, ValidateFunction } from "ajv";
import { parseJson } from "../../agents/acp/json.js";
import { BroodError, messageOf } from "../../lifecycle/index.js";

export type JsonSchema = Record<string, unknown> | boolean;

type Reading = { output: unknown } | { faults: string[] };

const MOST_FAULTS = 10;

/**
 * Gives the function that reads a message against the schema. A value that is only a part of the message must be valid
 * against `inProse` too. Throws a usage error if either is no JSON Schema.
 */
export async function compileSchema(schema: JsonSchema, inProse?: JsonSchema): Promise<(message: string) => Reading> {
  const isValid = await validatorOf(schema);
  const mayStandInProse = inProse === undefined ? () => true : await validatorOf(inProse);
  return (message) => {
    const whole = parseJson(/^\s*```\w*\s*\n(.*)```\s*$/s.exec(message)?.[1] ?? message);
    const values = whole === undefined ? valuesWithin(message) : [whole];
    const [output, ...others] = values.filter((value) => isValid(value));
    if (others.some((other) => !isDeepStrictEqual(other, output)))
      return { faults: ["It has several JSON values that differ. Give only the one that you mean."] };
    if (output !== undefined && whole === undefined && !mayStandInProse(output))
      return { faults: ["It has other text besides the JSON. Give the JSON alone."] };
    if (output !== undefined) return { output };
    if (values.length === 0) return { faults: ["There is no JSON in it."] };
    isValid(values[0]);
    return { faults: (isValid.errors ?? []).slice(0, MOST_FAULTS).map(describe) };
  };
}

/** Each schema gets a validator of its own, so that none is kept and two may have the same `$id`. */
async function validatorOf(schema: JsonSchema): Promise<ValidateFunction> {
  const { $schema = "", $async: _, ...rest } = typeof schema === "boolean" ? {} : schema;
  const Ajv = /draft-0/.test(String($schema))
    ? (await import("ajv")).Ajv
    : /2019-09/.test(String($schema))
      ? (await import("ajv/dist/2019.js")).Ajv2019
      : (await import("ajv/dist/2020.js")).Ajv2020;
  const ajv = new Ajv({ allErrors: true, strict: false, logger: false });
  (await import("ajv-formats")).default.default(ajv);
  try {
    return ajv.compile((typeof schema === "boolean" ? schema : rest) as Exclude<AnySchema, { $async: true }>);
  } catch (error) {
    const draft = $schema ? "" : ' If it is of a draft before 2020-12, name that in "$schema".';
    throw new BroodError("usage", `schema: that is not a JSON Schema that can be used: ${messageOf(error)}.${draft}`);
  }
}

/** Models wrap JSON in a code fence or a sentence. The last fence comes first. */
function valuesWithin(message: string): unknown[] {
  const parts = message.split(/^\s{0,3}```.*$/m).reverse();
  return parts.flatMap((part) => {
    const spans = ["{}", "[]"].map(([open = "", close = ""]) =>
      part.slice(part.indexOf(open), part.lastIndexOf(close) + 1),
    );
    const [value] = [part, spans.sort((a, b) => b.length - a.length)[0] ?? ""]
      .map(parseJson)
      .filter((one) => one !== undefined);
    return value === undefined ? [] : [value];
  });
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const named = params.additionalProperty ?? params.allowedValues;
  return `${instancePath || "The value"} ${message}${named === undefined ? "" : `: ${JSON.stringify(named)}`}.`;
}
