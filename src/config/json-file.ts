import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { BroodError } from "../failures/errors.js";
import { type MayRead, readNamedFile } from "./regular-file.js";
import { decodeText } from "./text-file.js";

/** A JSON file as people save it, comments and trailing commas included. Nothing, if it is empty. */
export function readJsonFile(file: string, refuse: (fault: string) => BroodError, mayRead?: MayRead): unknown {
  const text = decodeText(readNamedFile(file, refuse, mayRead));
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) throw refuse(`line ${lineAt(text, error.offset)} is not valid JSON: ${syntaxFault(error, text)}`);
  return value;
}

export function readSchemaFile(file: string, mayRead?: MayRead): Record<string, unknown> | boolean {
  const refuse = (fault: string): BroodError => new BroodError("usage", `Cannot use the schema ${file}: ${fault}.`);
  const value = readJsonFile(file, refuse, mayRead);
  if (typeof value === "boolean") return value;
  if (value instanceof Object && !Array.isArray(value)) return value as Record<string, unknown>;
  throw refuse('expected an object, such as {"type": "object"}');
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Never quotes the file, whose line may hold a key. */
export function syntaxFault({ error, offset }: ParseError, text: string): string {
  if (text.startsWith("```", offset)) return "remove the code fence";
  if (/['‘’“”]/.test(text.charAt(offset))) return 'use straight double quotes (")';
  if (/\s/.test(text.charAt(offset))) return "replace the non-breaking or other special space with a plain one";
  const words = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");
  return words.toLowerCase();
}
