// What every reader gives, whatever the form of the plan. A reader gives nothing for a file of another form.
import { BroodError } from "../failures/errors.js";

/** Its lines end in "\n" alone. */
export interface PlanFile {
  /** As the user would find it. */
  name: string;
  text: string;
}

/** What a plan says of one task. */
export interface Item {
  key: string;
  title: string;
  details: string;
  /** A `postponed` one is left out like a finished one, but what comes after it cannot start. */
  status: "open" | "finished" | "postponed";
  /** The keys that it comes after. One that the plan lacks is a fault. */
  after: string[];
  /** What it is said to depend on, in prose or outside the plan. The keys among that count like `after`. */
  mentions?: string[];
  check?: string;
  /** Patterns of the tests that it may weaken or remove. */
  allow?: string[];
  file: string;
  line: number;
  /** The edits to its file that mark it as finished. An export has none. */
  ticks?: Tick[];
  /** The number of the GitHub issue that it is. */
  issue?: number;
  /** Of an export: its record's values, for a template. */
  fields?: Map<string, string>;
}

export type Tick = { offset: number; length: number; text: string };

export interface Reading {
  /** Such as "a Markdown checklist". */
  form: string;
  items: Item[];
  /** Text that every task is given. */
  background?: string;
  /** What a person should know of how it was read. */
  notes?: string[];
  /** It might as well be rows of data, so `map` takes it for those. */
  isAnyTable?: boolean;
}

/** In a task's prompt, this parts its own text from what every task is given. */
export const BEFORE_BACKGROUND =
  "That is your task, and one of several in a plan. The plan's other text is only background:";

export function refuse(file: string, line: number | undefined, fault: string): never {
  throw new BroodError("usage", `${file}${line ? `, line ${line}` : ""}: ${fault} Nothing was started.`);
}

/** Whether any of these says what it comes after. */
export function hasOwnOrder(items: Item[]): boolean {
  return items.some(({ after, mentions = [] }) => after.length + mentions.length > 0);
}

/** Has each open item come after the open one before it. */
export function inSequence(items: Item[]): Item[] {
  return inStages(items.map((item) => [item]));
}

/** Has each open item come after all those of the last stage before its own that has any. */
export function inStages(stages: Item[][]): Item[] {
  let earlier: string[] = [];
  for (const stage of stages) {
    const open = stage.filter(({ status }) => status === "open");
    for (const item of open) item.after = [...earlier, ...item.after];
    if (open.length > 0) earlier = open.map(({ key }) => key);
  }
  return stages.flat();
}

/** Joins the parts that are not empty, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts
    .flatMap((part) => (typeof part === "string" && part.trim() ? part.replace(/^\n+/, "").trimEnd() : []))
    .join("\n\n");
}
