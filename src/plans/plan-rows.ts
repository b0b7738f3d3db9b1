// The open tasks of a plan, as the rows of a map.
import { resolve } from "node:path";
import { allOf } from "./boxes.js";
import { BEFORE_BACKGROUND, type Item, paragraphs } from "./plan.js";
import { type Filled, fillTable, type Row, type Templates } from "./rows/fill.js";
import { normalizeName } from "./rows/template.js";

export interface PlanRow extends Row {
  key: string;
  title: string;
  values: string;
  after: string[];
  /** Takes the place of the map's own check, which it includes. */
  check?: string;
  allow?: string[];
  issue?: number;
  /** The task's own file, and its key there. */
  entry: { file: string; key: string };
}

/** `{task}` and `{}` are all that the plan says of a task. For `map`, an export's own field of such a name goes first. */
export function rowsOfPlan(
  name: string,
  tasks: Item[],
  background: string | undefined,
  templates: Templates,
  isForMap: boolean,
): Omit<Filled, "rows"> & { rows: PlanRow[] } {
  if (tasks.length === 0) return { rows: [], warnings: [] };
  const named = [...new Set(tasks.flatMap(({ fields }) => [...(fields?.keys() ?? [])]))];
  const ofExport = named.filter((column) => isForMap || !["", "task"].includes(normalizeName(column)));
  const taken = new Set(ofExport.map(normalizeName));
  const own = ["", "task", "key", "id", "title", "details"].filter((column) => !taken.has(column));
  const entries = tasks.map((task) => {
    const whole = promptOf(task, background);
    const values: Record<string, string> = { key: task.key, id: task.key, title: task.title, details: task.details };
    return {
      line: task.line,
      values: [
        ...ofExport.map((column) => task.fields?.get(column) ?? ""),
        ...own.map((column) => values[column] ?? whole),
      ],
    };
  });
  const filled = fillTable(name, { columns: [...ofExport, ...own], entries }, templates);
  const keys = new Map(tasks.map(({ key }, at) => [key, filled.rows[at]?.key ?? key]));
  const rows = tasks.map(({ key, title, details, after, check, allow, file, issue }, at): PlanRow => {
    const order = { key: keys.get(key) ?? key, after: after.map((earlier) => keys.get(earlier) ?? earlier) };
    const terms = { check: check && allOf([check, filled.check]), allow: allow?.[0] ? allow : undefined };
    return {
      ...(filled.rows[at] as Row),
      ...order,
      ...terms,
      label: title,
      values: paragraphs(title, details),
      title,
      issue,
      entry: { file: resolve(file), key },
    };
  });
  return { ...filled, rows };
}

function promptOf({ title, details, check, allow = [] }: Item, background: string | undefined): string {
  return paragraphs(
    title,
    details,
    check && `This command has to pass when you are done: ${check}`,
    allow.length > 0 && `For this task you may weaken or remove these tests: ${allow.join(", ")}`,
    background && BEFORE_BACKGROUND,
    background,
  );
}
