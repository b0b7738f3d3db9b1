import { closestMatch } from "leven";
import { z } from "zod";
import { BroodError, printable } from "../failures/index.js";

const MOST_ISSUES = 5;
const LONGEST_QUOTE = 60;

/** The schema's reading of a value. Else a usage error that gives, a line each, `where`, the key and its fault. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, where?: string): z.output<Schema> {
  const result = schema.safeParse(value, { reportInput: true, error: expectation });
  if (result.success) return result.data;
  const lines = result.error.issues.slice(0, MOST_ISSUES).map((issue) => (where ? `${where}: ` : "") + explain(issue));
  throw new BroodError("usage", printable(lines.join("\n")));
}

function explain(issue: z.core.$ZodIssue): string {
  // A bad key is left out, since it may be a whole "NAME=secret".
  const path = issue.code === "invalid_key" ? issue.path.slice(0, -1) : issue.path;
  const key = path.length > 0 ? `${z.core.toDotPath(path)}: ` : "";
  if (issue.code === "invalid_key") return `${key}${issue.issues[0]?.message}`;
  if (issue.code === "unrecognized_keys" || issue.input === "") return key + issue.message;
  return `${key}${issue.message}; got ${show(issue.input, issue.path.includes("env"))}`;
}

/** Our wording for zod's commonest issues. A schema's own message outranks it. */
function expectation(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `expected one of ${issue.values.map((value) => JSON.stringify(value)).join(", ")}`;
    case "too_small":
      if (issue.origin === "number") return `expected ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
      return issue.minimum === 1 ? "must not be empty" : undefined;
    case "too_big":
      if (issue.origin !== "number") return undefined;
      return `expected ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}`;
    case "unrecognized_keys": {
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      return unknownKey(issue.keys[0] ?? "", known);
    }
    default:
      return undefined;
  }
}

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

function unknownKey(key: string, known: string[]): string {
  const nearest = closestMatch(key, known, { maxDistance: Math.min(4, Math.ceil(key.length / 3)) });
  const advice = nearest ? `did you mean "${nearest}"?` : `the keys here are ${known.join(", ")}`;
  return `unknown key ${quote(key)}; ${advice}`;
}

/** A list or an object is never spelt out, since an environment may be inside it. */
function show(value: unknown, secret: boolean): string {
  if (value === undefined) return "nothing";
  if (value === null) return "null";
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object") return "an object";
  if (secret || typeof value === "function") return `a ${typeof value}`;
  return typeof value === "string" ? quote(value) : String(value);
}

function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}
