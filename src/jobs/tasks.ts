// The table of tasks. Each row ties a key of a job to the child that does that work.
import { childrenBelow } from "../features/children.js";
import { type Call, type Core, changeOptions, optionsOf } from "../features/feature.js";
import { addressOf, type ChildRow } from "../lifecycle/index.js";
import type { TaskOutcome } from "../records.js";
import { prunedWithChild, type Stores } from "../store/child-table.js";
import { asBytes, type Bytes, decode, SHAPES } from "../store/decode.js";
import type { Value } from "../store/sqlite.js";
import type { JobRow } from "./jobs.js";

/** The last three columns follow from the child, and are kept here so that no count has to read one. */
export const TASKS_TABLE = `
  CREATE TABLE job_tasks (
    child TEXT NOT NULL UNIQUE, job TEXT NOT NULL, digest TEXT NOT NULL, key TEXT, prompt TEXT, row INTEGER, cells TEXT,
    state TEXT, outcome TEXT, isBusy INTEGER NOT NULL DEFAULT 0,
    UNIQUE (job, digest)
  );
  CREATE INDEX job_tasks_by_key ON job_tasks (key) WHERE key IS NOT NULL;
  CREATE INDEX job_tasks_by_progress ON job_tasks (job, isBusy, state, outcome);
  ${prunedWithChild("job_tasks")}`;

export interface TaskRow {
  child: string;
  /** The id of its job. */
  job: string;
  /** What the task is known again by: a digest of its key, or else of its agent and its prompt. */
  digest: string;
  /** The key as the user gave it, if they did. */
  key?: string;
  /** A digest of the prompt that it was last given. */
  prompt: string | null;
  /** For a row of a map: its number in the file, and a digest of its values. */
  row: number | null;
  cells: string | null;
  state?: string | null;
  outcome?: TaskOutcome | null;
}

export function taskOf(stores: Stores, child: ChildRow): TaskRow | undefined {
  const mayHaveOne = optionsOf<{ job?: string }>(child).job !== undefined || child.damaged;
  return mayHaveOne ? tasksWhere(stores, "child = ?", child.id)[0] : undefined;
}

/** In the order in which they joined their jobs. */
export function tasksWhere({ database }: Stores, condition: string, ...values: Value[]): TaskRow[] {
  const sql = `SELECT child, job, digest, ${asBytes("key")}, prompt, row, cells, state, outcome FROM job_tasks WHERE ${condition} ORDER BY rowid`;
  const rows = database.all<Omit<TaskRow, "key"> & { key: Bytes | null }>(sql, ...values);
  return rows.map((row) => ({ ...row, key: row.key ? decode<string>(row.key, SHAPES.text) : undefined }));
}

/** A task whose child's record is damaged counts as missing, so that it gets a new child. */
export function taskWithDigest(stores: Stores, job: JobRow, digest: string): TaskRow | undefined {
  const [task] = tasksWhere(stores, "job = ? AND digest = ?", job.id, digest);
  const child = task && stores.life.store.child(task.child);
  return child && !child.damaged ? task : undefined;
}

/** It takes the place of any other child's task with the same digest. A key is stored as JSON, so it may be any text. */
export function saveTask({ database }: Stores, { child, job, digest, key, prompt, row, cells }: TaskRow): void {
  database.write("DELETE FROM job_tasks WHERE job = ? AND digest = ? AND child != ?", job, digest, child);
  const sql = `INSERT INTO job_tasks (child, job, digest, key, prompt, row, cells) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
               ON CONFLICT (child) DO UPDATE SET digest = ?3, key = ?4, prompt = ?5, row = ?6, cells = ?7`;
  database.write(sql, child, job, digest, JSON.stringify(key) ?? null, prompt, row, cells);
}

/** The child stays, with its transcript and its worktree, but is the job's no longer and waits for none of its tasks. */
export function leaveJob({ life, database }: Stores, child: string): void {
  for (const table of ["job_tasks", "waits"]) database.write(`DELETE FROM ${table} WHERE child = ?`, child);
  changeOptions(life, child, { job: undefined, after: undefined });
}

/** The children of a job's tasks. A child that asks sees only its own descendants. */
export function childrenOf(call: Call & Core, job: JobRow): ChildRow[] {
  const { child: self } = call.actor();
  return tasksWhere(call, "job = ?", job.id)
    .flatMap(({ child }) => call.life.store.child(child) ?? [])
    .filter((row) => !self || row.ancestors.includes(self));
}

/** The same children, each followed by its descendants. */
export function treesOf(call: Call & Core, job: JobRow): ChildRow[] {
  const trees = childrenOf(call, job).flatMap((row) => [row, ...childrenBelow(call.life, addressOf(row.id))]);
  return [...new Map(trees.map((row) => [row.id, row])).values()];
}
