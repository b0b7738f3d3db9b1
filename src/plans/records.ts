// What the readers of JSON share: records that know their line, and the place of each of their values.
import { getNodeValue, type Node, parseTree } from "jsonc-parser";
import { keysIn } from "./keys.js";
import type { Item, PlanFile, Tick } from "./plan.js";
import { jsonLines, lineFinder, treeOf } from "./rows/table.js";

export type Fields = Record<string, unknown>;

export interface JsonRecord {
  value: Fields;
  line: number;
  node?: Node;
  /** Its values as a template gets them. */
  fields?: Map<string, string>;
}

/** The usual names of the field that says what a record comes after. */
const ORDER_FIELDS = ["after", "dependencies", "dependsOn", "depends_on", "depends-on", "blockedBy", "blocked_by"];

/** The file's one value, if it is JSON. */
export function jsonOf({ text }: PlanFile): Node | undefined {
  return /^\s*[{[/]/.test(text) ? treeOf(text) : undefined;
}

export function propertyOf(object: Node | undefined, name: string): Node | undefined {
  const properties = object?.type === "object" ? object.children : [];
  return properties?.findLast(({ children }) => children?.[0]?.value === name)?.children?.[1];
}

/** The objects in an array of the file. */
export function recordsIn({ text }: PlanFile, array: Node | undefined): JsonRecord[] {
  const lineAt = lineFinder(text);
  const objects = array?.type === "array" ? (array.children ?? []).filter(({ type }) => type === "object") : [];
  return objects.map((node) => ({ value: getNodeValue(node), line: lineAt(node.offset), node }));
}

/** Of a file that is one array of objects, or has one in each line. There are none if anything else is among them. */
export function exportedRecords({ text }: PlanFile): JsonRecord[] {
  const { columns, entries } = /^\s*[{[]/.test(text) ? jsonLines(text) : { columns: [], entries: [] };
  const records = entries.flatMap((entry) => {
    const values = "values" in entry ? entry.values : [];
    const [whole = ""] = values;
    if (!whole.startsWith("{")) return [];
    const fields = new Map(columns.flatMap((name, at) => (values[at] === undefined ? [] : [[name, values[at]]])));
    return { value: getNodeValue(parseTree(whole) as Node), line: entry.line, fields };
  });
  return records.length === entries.length ? records : [];
}

/** The edit that gives a record's field another value, if it has that field. */
export function ticksOf({ node }: JsonRecord, name: string, value: unknown): Tick[] | undefined {
  const found = propertyOf(node, name);
  return found && [{ offset: found.offset, length: found.length, text: JSON.stringify(value) }];
}

/** The title that a record has under one of its usual names. */
export function titleIn({ title, name, description }: Fields): unknown {
  return title ?? name ?? description;
}

/** The order, the check and the allowance that a record has under their usual names. */
export function termsIn(value: Fields): Pick<Item, "after" | "check" | "allow"> {
  const { check, verify, allow } = value;
  const lists = ORDER_FIELDS.flatMap((name) => value[name]);
  const command = [check, verify].find((each) => typeof each === "string" && each.trim());
  const patterns = [allow].flat().filter((each) => typeof each === "string");
  const keys = lists.flatMap((each) => (typeof each === "string" || typeof each === "number" ? keysIn(`${each}`) : []));
  return { after: keys, check: command as string | undefined, allow: patterns.length > 0 ? patterns : undefined };
}

/** Whether a record says what it comes after, even if that is nothing. */
export function statesOrder(value: Fields): boolean {
  return ORDER_FIELDS.some((name) => Array.isArray(value[name])) || termsIn(value).after.length > 0;
}

/** A value as text for a prompt, below its label. A list gets a bullet for each item. */
export function labelled(label: string, value: unknown): string | undefined {
  const inWords = (each: unknown): string => (typeof each === "object" ? JSON.stringify(each) : `${each}`);
  if (value === undefined || value === null || `${value}`.trim() === "") return undefined;
  const text = Array.isArray(value) ? value.map((each) => `- ${inWords(each)}`).join("\n") : inWords(value);
  return label ? `${label}:\n${text}` : text;
}

/** Each field that is not among the `known` ones, below its name. */
export function otherFields(value: Fields, known: string): (string | undefined)[] {
  const skipped = [...known.split(" "), ...ORDER_FIELDS, "check", "verify", "allow"];
  return Object.entries(value).map(([name, each]) => (skipped.includes(name) ? undefined : labelled(name, each)));
}
