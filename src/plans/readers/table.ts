// A table with a row for each task: Jira's export, Linear's, or anyone's, as CSV, JSON or Markdown.
import { keysIn, slugOf, uniqueKeys } from "../keys.js";
import { withoutEmphasis } from "../outline.js";
import { type Item, type PlanFile, paragraphs, type Reading, refuse } from "../plan.js";
import { labelled } from "../records.js";
import { csv } from "../rows/csv.js";
import { type Entry, jsonLines, type Table } from "../rows/table.js";
import { normalizeName } from "../rows/template.js";
import { statusFrom, unknownStatuses } from "../status.js";

/** The names that each column may have, the likeliest first. */
const COLUMNS = {
  key: ["issue key", "key", "id", "task id", "identifier", "#"],
  title: ["title", "summary", "task", "task name"],
  status: ["status", "state"],
  after: ["after", "depends on", "dependson", "dependencies"],
  /** A tracker's export may lack the issues that these name. */
  blockers: ["blocked by", "inward issue link (blocks)"],
  check: ["check", "verify"],
  allow: ["allow"],
  /** Any value in one of these means that the task is over. */
  over: ["resolved", "completed", "canceled", "done"],
};
const KNOWN_NAMES = Object.values(COLUMNS).flat();
/** Of a tracker's hundreds of columns, only these are for an agent. */
const OF_A_TRACKER =
  /^(?:task|description|labels|comment|environment|issue type|(?:custom field \()?acceptance criteria\)?)$/;

type Row = { line: number; all(names: string[]): string[]; fields: Map<string, string> };

export function table(file: PlanFile): Reading | undefined {
  const { columns, entries } = tableIn(file);
  const names = columns.map(normalizeName);
  const [key, title] = [COLUMNS.key, COLUMNS.title].map((wanted) => wanted.find((name) => names.includes(name)));
  if (!title) return undefined;
  const has = (wanted: string[]): boolean => wanted.some((name) => names.includes(name));
  const isJira = key === "issue key";
  const isTracker = isJira || (has(["team"]) && has(["cycle number", "canceled"]));
  const isAnyTable = !isJira && !(key && (has(COLUMNS.after) || (title === "title" && has(["status"]))));
  const faulty = entries.find((entry) => "fault" in entry);
  const rows = entries.flatMap((entry) => ("values" in entry ? rowOf(entry, columns, names) : []));
  const parents = new Set(
    rows.flatMap(({ all }) => all(["parent", "parent id", "parent key", "custom field (epic link)"])),
  );
  const isEpic = ({ all }: Row): boolean =>
    all(["issue type"])[0] === "Epic" && all(["issue key", "issue id"]).some((id) => parents.has(id));
  const own = [key, title, "", ...Object.entries(COLUMNS).flatMap(([role, each]) => (role === "title" ? [] : each))];
  const told = [...new Set(names)].filter((name) => (!isTracker || OF_A_TRACKER.test(name)) && !own.includes(name));

  const unique = uniqueKeys();
  const items = (): Item[] =>
    rows
      .filter((row) => !isEpic(row))
      .map(({ line, all, fields }) => {
        const [text = refuse(file.name, line, `it has no ${title}.`)] = all([title]);
        const [first = "", ...more] = text.split("\n");
        const label = (name: string): string =>
          /^(?:task|description)$/.test(name) ? "" : `${columns[names.indexOf(name)]}`;
        const isOver =
          all(COLUMNS.over).some((value) => !/^(?:no?|false|0)$/i.test(value)) ||
          all(["status category"])[0] === "Done";
        const allow = all(COLUMNS.allow).flatMap(listIn);
        return {
          key: (key && all([key])[0]) || unique(slugOf(text)),
          title: first,
          details: paragraphs(more.join("\n"), ...told.map((name) => labelled(label(name), all([name]).join("\n")))),
          status: isOver ? "finished" : statusFrom(all(COLUMNS.status)[0]),
          after: all(COLUMNS.after).flatMap(keysIn),
          mentions: all(COLUMNS.blockers),
          check: all(COLUMNS.check)[0],
          allow: allow.length > 0 ? allow : undefined,
          file: file.name,
          line,
          fields,
        };
      });
  const form = isJira ? "Jira's export" : isTracker ? "Linear's export" : "a table";
  const notes = has(["status category"]) ? [] : unknownStatuses(rows.map(({ all }) => all(COLUMNS.status)[0]));
  return {
    form,
    isAnyTable,
    notes,
    // Rows that `map` takes for plain data are held to its rules, and not to these.
    get items() {
      return faulty ? refuse(file.name, faulty.line, `it ${faulty.fault}.`) : items();
    },
  };
}

function rowOf({ line, values }: Entry & { values: (string | undefined)[] }, columns: string[], names: string[]): Row {
  const all = (wanted: string[]): string[] =>
    wanted.flatMap((name) => values.flatMap((value, at) => (names[at] === name && value?.trim() ? value.trim() : [])));
  const fields = new Map(columns.map((name, at): [string, string] => [name, values[at] ?? ""]).reverse());
  return { line, all, fields };
}

function listIn(cell: string): string[] {
  return cell
    .replace(/^\[|\]$|"/g, "")
    .split(/[;,]?\s+|[;,](?![^{]*\})/)
    .filter(Boolean);
}

function tableIn({ name, text }: PlanFile): Table {
  if (/^\s*[{[]/.test(text)) return jsonLines(text);
  if (/\.(?:csv|tsv)$/i.test(name)) return csv(text, KNOWN_NAMES);
  const [first = ""] = text.trimStart().split("\n", 1);
  const isHeader =
    first.split(/[,;\t]/).filter((cell) => KNOWN_NAMES.includes(normalizeName(cell.replaceAll('"', "")))).length > 1;
  return isHeader ? csv(text, KNOWN_NAMES) : markdownTable(text);
}

/** The rows of every table whose header is that of the first one to have both a task and its key or its status. */
function markdownTable(text: string): Table {
  const found: Table = { columns: [], entries: [] };
  const lines = text.split("\n").map((line) => line.trim());
  const cellsOf = (line: string): string[] =>
    line
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/)
      .map((cell) => withoutEmphasis(cell).replace(/^`([^`]*)`$/, "$1"));
  const isRule = (line = ""): boolean => /^\|[\s:|-]+$/.test(line);
  let isWithin = false;
  for (const [at, line] of lines.entries()) {
    if (!line.startsWith("|")) isWithin = false;
    else if (isRule(lines[at + 1])) {
      const has = (wanted: string[]): boolean => cellsOf(line).some((cell) => wanted.includes(normalizeName(cell)));
      if (!found.columns[0] && has(COLUMNS.title) && has([...COLUMNS.key, ...COLUMNS.status]))
        found.columns = cellsOf(line);
      isWithin = `${cellsOf(line)}` === `${found.columns}`;
    } else if (isWithin && !isRule(line)) found.entries.push({ line: at + 1, values: cellsOf(line) });
  }
  return found;
}
