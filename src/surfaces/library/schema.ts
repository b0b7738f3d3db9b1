import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { BroodError, fail, messageOf, type Report } from "../../lifecycle/index.js";

/** A report whose `output` has the type that its schema gives, if it completed. */
export type TypedReport<Output> = Report & ({ state: "completed"; output: Output } | { state: "failed" | "cancelled" });

/** Options whose schema tells the type of the output. */
export type Typed<Options, Output> = Options & { schema: StandardSchemaV1<unknown, Output> };

type Given = StandardSchemaV1 | Record<string, unknown> | boolean | string | undefined;

const MOST_ISSUES = 10;
const HINT = "The supervisor saw only the JSON Schema, and counts it as completed. Send a follow-up, or use a new key.";

/** What the supervisor holds the agent to, and the Standard Schema that has the last word in this program. */
export function splitSchema(given: Given): { schema: Exclude<Given, StandardSchemaV1>; validator?: StandardSchemaV1 } {
  return isStandard(given) ? { schema: jsonSchemaOf(given), validator: given } : { schema: given };
}

/** The report with the validator's own output, or as a failure if that refuses the value. It never throws. */
export async function validated(report: Report, validator: StandardSchemaV1 | undefined): Promise<Report> {
  if (!validator || report.state !== "completed") return report;
  const { output, ...rest } = report;
  const result = await resultOf(validator, output);
  if (!result.issues) return { ...rest, output: result.value };
  const issues = result.issues.slice(0, MOST_ISSUES).map(describe).join("; ");
  return { ...rest, state: "failed", error: fail("invalid_output", `The schema refuses its output: ${issues}`, HINT) };
}

/** What `z.toJSONSchema` gives has a hidden `~standard` too, but is meant as the JSON Schema that it is. */
function isStandard(given: Given): given is StandardSchemaV1 {
  return Object(given) === given && "~standard" in Object(given) && !Object.hasOwn(Object(given), "$schema");
}

/** Of its input, since that is what the agent writes. */
function jsonSchemaOf(validator: StandardSchemaV1): Record<string, unknown> | true {
  const { vendor, jsonSchema }: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props> = validator["~standard"];
  if (!jsonSchema) {
    const cause = `This ${vendor} schema offers no JSON Schema, so the agent is asked only for JSON.`;
    process.emitWarning(`${cause} Describe the shape in the prompt.`, "BroodWarning");
    return true;
  }
  try {
    return jsonSchema.input({ target: "draft-2020-12" });
  } catch (error) {
    const wayOut = "An agent writes JSON: take a JSON value there, and transform it.";
    throw new BroodError("usage", `schema: ${messageOf(error).replace(/\.$/, "")}. ${wayOut}`);
  }
}

async function resultOf(validator: StandardSchemaV1, value: unknown): Promise<StandardSchemaV1.Result<unknown>> {
  try {
    return await validator["~standard"].validate(value);
  } catch (error) {
    return { issues: [{ message: messageOf(error) }] };
  }
}

function describe({ message, path = [] }: StandardSchemaV1.Issue): string {
  const where = Array.from(path, (step) => String(typeof step === "object" ? step.key : step)).join(".");
  return where ? `${where}: ${message}` : message;
}
