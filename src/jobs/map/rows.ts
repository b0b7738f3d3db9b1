import { z } from "zod";
import { pathPatterns } from "../../config/values.js";
import { type Core, key, text } from "../../features/feature.js";
import { BroodError, type ChildRow } from "../../lifecycle/index.js";
import { digestOf, type JobRow } from "../jobs.js";
import { type Key, keyOf } from "../keys.js";
import { cellsDigest } from "../plan-jobs.js";
import { saveTask, type TaskRow, tasksWhere } from "../tasks.js";

export const givenRow = z.strictObject({
  label: z.string(),
  /** What the row holds, whatever its prompt is. By default, its label. */
  values: z.string().optional(),
  prompt: text,
  checkArgs: z.array(z.string()).optional(),
  key: key.optional(),
  branch: text.optional(),
  message: text.optional(),
  /** The rest is for a task of a plan. */
  title: z.string().optional(),
  issue: z.int().positive().optional(),
  after: z.array(key).optional(),
  check: text.optional(),
  allow: pathPatterns.optional(),
  entry: z.strictObject({ file: z.string(), key: z.string() }).optional(),
});

type GivenRow = z.output<typeof givenRow>;

export type KeyedRow = GivenRow & {
  task: Key & { row: number; cells: string };
  /** The digest that its task has if the map has no keys. */
  unkeyed: string;
};

/** A row with no key is known by its prompt. Rows that are alike are told apart by their order. */
export function withKeys(rows: GivenRow[], parent: ChildRow | undefined): KeyedRow[] {
  const [prompts, labels] = [ordinalDigests(), ordinalDigests()];
  const numbers = new Map<string | undefined, number>();
  return rows.map((given, at) => {
    const { key } = given;
    const unkeyed = digestOf(prompts(given.prompt), parent?.id);
    if (key !== undefined && numbers.has(key)) {
      const cause = `Rows ${numbers.get(key)} and ${at + 1} have the same key, ${JSON.stringify(key)}.`;
      throw new BroodError("usage", `${cause} Give each row its own. Nothing was started.`);
    }
    numbers.set(key, at + 1);
    const known = key === undefined ? { digest: unkeyed } : keyOf(key, parent);
    return {
      ...given,
      unkeyed,
      task: {
        ...known,
        row: at + 1,
        cells: given.entry ? cellsDigest(given.values ?? given.label) : labels(given.values ?? given.label),
      },
    };
  });
}

/** The tasks that are a job's rows under that parent, also those that have since left its file. */
export function rowTasksOf(core: Core, job: JobRow, parent: ChildRow | undefined): TaskRow[] {
  const isUnderParent = ({ child }: TaskRow): boolean => core.life.store.child(child)?.ancestors[0] === parent?.id;
  return tasksWhere(core, "job = ? AND row IS NOT NULL", job.id).filter(isUnderParent);
}

/** Gives the rows that have no task yet. Where `--key` is new, each row first takes the task that it had without. */
export function rowsWithoutTask(core: Core, job: JobRow, rows: KeyedRow[], parent: ChildRow | undefined): KeyedRow[] {
  const taken = new Set(tasksWhere(core, "job = ?", job.id).map(({ digest }) => digest));
  const missing = rows.filter(({ task }) => !taken.has(task.digest));
  if (missing[0]?.key === undefined) return missing;
  // Where a row has had several prompts, a task that is done comes last, and so is the one found.
  const keyless = rowTasksOf(core, job, parent)
    .filter(({ key }) => key === undefined)
    .sort((a, b) => Number(isDone(a)) - Number(isDone(b)));
  const byCells = new Map(keyless.map((task) => [task.cells, task]));
  const byDigest = new Map(keyless.map((task) => [task.digest, task]));
  return missing.filter(({ task, unkeyed }) => {
    const found = [byDigest.get(unkeyed), byCells.get(task.cells)].flatMap((one) =>
      one && byDigest.has(one.digest) ? one : [],
    );
    const earlier = found.find(isDone) ?? found[0];
    if (earlier) saveTask(core, { ...earlier, ...task });
    return !byDigest.delete(earlier?.digest ?? "");
  });
}

/** For how many of these rows, which have no task, one with their values was done under another prompt. */
export function countRedone(core: Core, jobs: JobRow[], rows: KeyedRow[], parent: ChildRow | undefined): number {
  if (rows.length === 0) return 0;
  const done = new Set(jobs.flatMap((job) => rowTasksOf(core, job, parent).filter(isDone)).map(({ cells }) => cells));
  return rows.filter(({ task }) => done.has(task.cells)).length;
}

function isDone({ outcome, state }: TaskRow): boolean {
  return outcome === "landed" || (state === "completed" && outcome !== "blocked");
}

function ordinalDigests(): (content: string) => string {
  const seen = new Map<string, number>();
  return (content) => {
    const before = seen.get(content) ?? 0;
    seen.set(content, before + 1);
    return digestOf(content, before);
  };
}
