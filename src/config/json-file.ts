import { type ParseError, parse } from "jsonc-parser";
import { BroodError } from "../lifecycle/failures/errors.js";
import { withoutFence } from "./code-fence.js";
import { type MayRead, readNamedFile } from "./regular-file.js";
import { decodeText } from "./text-file.js";

/** A JSON file as people save it, comments and trailing commas included. Nothing, if it is empty. */
export function readJsonFile(file: string, refuse: (fault: string) => BroodError, mayRead?: MayRead): unknown {
  const text = withoutFence(decodeText(readNamedFile(file, refuse, mayRead)));
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) throw refuse(`line ${text.slice(0, error.offset).split(/\r\n?|\n/).length} is not valid JSON`);
  return value;
}

export function readSchemaFile(file: string, mayRead?: MayRead): Record<string, unknown> | boolean {
  const refuse = (fault: string): BroodError => new BroodError("usage", `Cannot use the schema ${file}: ${fault}.`);
  const value = readJsonFile(file, refuse, mayRead);
  if (typeof value === "boolean") return value;
  if (value instanceof Object && !Array.isArray(value)) return value as Record<string, unknown>;
  throw refuse('expected an object, such as {"type": "object"}');
}
