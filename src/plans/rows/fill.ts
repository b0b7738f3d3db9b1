import { extname } from "node:path";
import { BroodError } from "../../failures/errors.js";
import { csv } from "./csv.js";
import { withParameters } from "./shell.js";
import { type Entry, jsonLines, type Table, textLines } from "./table.js";
import { bracedIn, namesIn, normalizeName, type Part, parseTemplate } from "./template.js";

export type Row = {
  label: string;
  prompt: string;
  checkArgs?: string[];
  key?: string;
  branch?: string;
  message?: string;
};

export interface Templates {
  prompt: string;
  check?: string;
  branch?: string;
  key?: string;
  message?: string;
}

export interface Filled {
  rows: Row[];
  check?: string;
  /** Of rows that are run, though they may not be meant. */
  warnings: string[];
}

const MOST_FAULTS = 10;
const TOTAL = /^(?:grand |sub)?(?:totals?|sum)\s*:?$/i;

/** A file's rows with their prompts, and the one check that they share. If any row is bad, it throws. */
export function fillRows(file: string, text: string, templates: Templates): Filled {
  if (text.trimStart().startsWith("```")) refuse(`${file} begins with a code fence. Remove the fence around its rows.`);
  return fillTable(file, tableOf(file, text.replace(/\r\n?/g, "\n"), templates), templates);
}

export function fillTable(file: string, { columns, entries }: Table, templates: Templates): Filled {
  if (columns.length === 0) refuse(`${file} has no rows.`);
  const prompt = parseTemplate(templates.prompt, columns);
  const check = parseTemplate(templates.check ?? "", columns);
  const key = templates.key === undefined ? undefined : parseTemplate(templates.key, columns);
  const branch = templates.branch === undefined ? undefined : parseTemplate(templates.branch, columns);
  const message = parseTemplate(templates.message ?? "", columns);
  const [inPrompt, inCheck, inKey] = [namesIn(prompt), namesIn(check), namesIn(key ?? [])];
  const available = describeColumns(file, columns);
  if (key && inKey.length === 0) refuse(`--key has no placeholder, so all rows would have one key. ${available}`);
  if (inPrompt.length === 0) refuse(`--prompt has no placeholder, so all rows would be alike. ${available}`);
  const names = [...inPrompt, ...inCheck, ...inKey, ...namesIn(branch ?? []), ...namesIn(message)];
  const places = new Map(names.map((name) => [name, placeOf(name, file, columns)]));

  const lineOfKey = new Map<string, number>();
  const lineOfBranch = new Map<string, number>();
  const fill = (entry: Entry): Row | string => {
    if ("fault" in entry) return entry.fault;
    const found = (name: string): string | undefined => entry.values[places.get(name) ?? -1];
    const value = (name: string): string => found(name) ?? "";
    const missing = [...places.keys()].find((name) => found(name) === undefined);
    const label = inPrompt.map(value).filter(Boolean).join(", ");
    if (missing !== undefined || label.trim() === "") return `has no value for {${missing ?? inPrompt[0]}}`;
    if (inCheck.some((name) => value(name).includes("\0"))) return "has a NUL, which no command can be given";
    const filled = (parts: Part[]): string =>
      parts.map((part) => (typeof part === "string" ? part : value(part.name))).join("");
    const row: Row = { label, prompt: filled(prompt), checkArgs: inCheck.map(value) };
    if (filled(message).trim()) row.message = filled(message).replace(/\s+/g, " ");
    if (branch) {
      row.branch = filled(branch);
      if (row.branch.trim() === "") return "has an empty branch";
      const other = lineOfBranch.get(row.branch);
      if (other) return `has the same branch as line ${other}, ${JSON.stringify(row.branch)}`;
      lineOfBranch.set(row.branch, entry.line);
    }
    if (!key) return row;
    if (inKey.map(value).join("").trim() === "") return `has an empty key: it has no value for {${inKey[0]}}`;
    const own = filled(key);
    if (lineOfKey.has(own)) return `has the same key as line ${lineOfKey.get(own)}, ${JSON.stringify(own)}`;
    lineOfKey.set(own, entry.line);
    return { ...row, key: own };
  };
  const rows: Row[] = [];
  const faults: string[] = [];
  for (const entry of entries) {
    const row = fill(entry);
    if (typeof row === "string") faults.push(`${file}: line ${entry.line} ${row}.`);
    else rows.push(row);
  }
  if (faults.length > MOST_FAULTS) faults.splice(MOST_FAULTS, Infinity, `And ${faults.length - MOST_FAULTS} more.`);
  if (faults.length > 0) refuse([...faults, "Nothing was started."].join("\n"));
  if (rows.length === 0) refuse(`${file} has no rows.`);
  const warnings = doubtsAbout(entries, places).map((doubt) => `${file}: ${doubt}.`);
  return { rows, check: templates.check && withParameters(check), warnings };
}

/** A spreadsheet's line of units or of totals cannot be told from a row for certain, so it is named and run. */
function doubtsAbout(entries: Entry[], places: Map<string, number>): string[] {
  const rows = entries.filter((entry) => "values" in entry);
  const gaps = [...places].flatMap(([name, place]) => {
    const [first, ...more] = rows.filter(({ values }) => values[place]?.trim() === "");
    return first ? `{${name}} is empty in line ${first.line}${more.length > 0 ? ` and ${more.length} more` : ""}` : [];
  });
  const last = rows.at(-1);
  const isTotal = last && TOTAL.test(last.values.find(Boolean) ?? "");
  return isTotal ? [...gaps, `line ${last.line} looks like a total, and is run like any other row`] : gaps;
}

/** By the file's ending. Failing that, a prompt with `{}` wants lines, and any other wants columns. */
function tableOf(file: string, text: string, { prompt, check = "", key = "", message = "" }: Templates): Table {
  const ending = extname(file).toLowerCase();
  const wanted = [prompt, check, key, message].flatMap(bracedIn);
  const names = namesIn(parseTemplate(prompt, []));
  if (text.trim() === "") return { columns: [], entries: [] };
  if ([".csv", ".tsv"].includes(ending)) return csv(text, wanted);
  if ([".jsonl", ".ndjson", ".json"].includes(ending)) return jsonLines(text);
  if (names.includes("") || wanted.length === 0) return textLines(text);
  return /^\s*(\[\s*)?\{/.test(text) ? jsonLines(text) : csv(text, wanted);
}

function placeOf(name: string, file: string, columns: string[]): number {
  const exact = (column: string): boolean => column === name;
  const alike = (column: string): boolean => normalizeName(column) === normalizeName(name);
  const fits = columns.some(exact) ? exact : alike;
  const count = columns.filter(fits).length;
  if (count > 1) refuse(`${file} has ${count} columns that {${name}} could mean. Rename all but one.`);
  if (count === 0)
    refuse(`Unknown placeholder {${name}}. ${describeColumns(file, columns)} To keep braces, write {{${name}}}.`);
  return columns.findIndex(fits);
}

function describeColumns(file: string, columns: string[]): string {
  const named = columns.filter(Boolean).map((column) => `{${column}}`);
  if (named.length === 0) return `Each line of ${file} is {}.`;
  return `The columns of ${file} are ${named.join(", ")}; in a text file with no header, a line is {}.`;
}

function refuse(why: string): never {
  throw new BroodError("usage", why);
}
