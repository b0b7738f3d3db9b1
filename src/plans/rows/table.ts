import { type Node, type ParseError, parseTree } from "jsonc-parser";

/** A file of rows, whatever its format. */
export interface Table {
  /** The empty name is the whole line's. */
  columns: string[];
  entries: Entry[];
}

/** A row, with a value for each column that it has, or what is wrong with it. `line` counts from 1. */
export type Entry = { line: number } & ({ values: (string | undefined)[] } | { fault: string });

interface Line {
  line: number;
  content: string;
}

export function textLines(text: string): Table {
  return { columns: [""], entries: filledLines(text).map(({ line, content }) => ({ line, values: [content] })) };
}

export function jsonLines(text: string): Table {
  const columns = new Set([""]);
  const lines = elementsOf(text) ?? filledLines(text).filter(({ content }) => !/^(?:#|\/\/)/.test(content));
  const entries = lines.map(({ line, content }): Entry => {
    const fields = fieldsOf(content);
    if (!fields) return { line, fault: "is not JSON. Each line must be one whole value, such as an object" };
    for (const key of fields.keys()) columns.add(key);
    return { line, values: [...columns].map((column) => fields.get(column)) };
  });
  return { columns: [...columns], entries };
}

/** Gives the function that finds the line of an offset. It must be asked in the order of the text. */
export function lineFinder(text: string): (offset: number) => number {
  let [line, counted] = [1, 0];
  return (offset) => {
    line += text.slice(counted, offset).split("\n").length - 1;
    counted = offset;
    return line;
  };
}

/** Of a file that is one JSON array. */
function elementsOf(text: string): Line[] | undefined {
  const root = treeOf(text);
  if (root?.type !== "array") return undefined;
  const lineAt = lineFinder(text);
  return root.children?.map(({ offset, length }) => ({
    line: lineAt(offset),
    content: text.slice(offset, offset + length),
  }));
}

function filledLines(text: string): Line[] {
  const lines = text.split("\n").map((content, at) => ({ line: at + 1, content: content.trim() }));
  return lines.filter(({ content }) => content !== "");
}

/** A value that is not a string stays as it was written, so that a long number loses no digit. */
function fieldsOf(json: string): Map<string, string> | undefined {
  const root = treeOf(json);
  if (!root) return undefined;
  const written = ({ type, value, offset, length }: Node): string =>
    type === "string" || type === "null" ? (value ?? "") : json.slice(offset, offset + length);
  const fields = new Map<string, string>();
  for (const property of root.type === "object" ? (root.children ?? []) : []) {
    const [key, value] = property.children ?? [];
    if (key && value) fields.set(key.value, written(value));
  }
  return fields.set("", written(root));
}

/** Gives nothing if the text is not one whole value. */
export function treeOf(json: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(json, errors, { allowTrailingComma: true });
  return errors.length === 0 ? root : undefined;
}
