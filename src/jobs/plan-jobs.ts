// The job of a plan, which is the same every night, and remembers what was done after its children are pruned.

import { relative } from "node:path";
import { realPathOf } from "../config/project.js";
import type { Core } from "../features/feature.js";
import { landedCommits } from "../landing/index.js";
import { isOver, type TaskOutcome } from "../records.js";
import { digestOf, freeName, type JobRow, jobsWhere } from "./jobs.js";
import { keyOf } from "./keys.js";
import { type TaskRow, tasksWhere } from "./tasks.js";

export const DONE_TABLE = `
  CREATE TABLE done_tasks (job TEXT NOT NULL, digest TEXT NOT NULL, cells TEXT, commit_id TEXT, PRIMARY KEY (job, digest))`;

/** A plan's file or folder, and for Task Master's the tag. */
type PlanSource = { path: string; tag?: string };

/** `values` is the task's own text. */
export type PlannedTask = { key: string; values: string };

export interface DoneTask {
  key: string;
  /** Its text was another then. */
  isEdited: boolean;
  isDropped?: boolean;
  /** Its last commit, unless it was unneeded or dropped. */
  commit?: string;
}

/** What a plan's job is known again by, wherever its project is moved. */
export function sourceOfPlan({ path, tag = "master" }: PlanSource, project: string): string {
  return `plan ${digestOf(relative(project, realPathOf(path)), tag)}`;
}

/** The name of the job that the plan has had, under `work` or `map`, or else its own, unless another file's job has that. */
export function jobNameOfPlan(core: Core, plan: PlanSource, project: string, cwd: string): string {
  const sources = [sourceOfPlan(plan, project), digestOf(plan.path, cwd, undefined)];
  const [known] = sources.flatMap((source) => jobsWhere(core, { project, source }).reverse());
  return known?.name ?? freeName(core, plan.path, project, ({ source }) => source === null);
}

/** What a task of a plan has in place of a digest of a row's values. */
export function cellsDigest(values: string): string {
  return digestOf(values, 0);
}

/** Notes that a task of a plan's job needs no doing any more, or that it does again. */
export function rememberIfDone(
  core: Core,
  job: JobRow,
  { child, digest, cells, outcome: before }: TaskRow,
  outcome: TaskOutcome,
): void {
  if (!job.source?.startsWith("plan ")) return;
  const commit = landedCommits(core, child).at(-1)?.commit ?? null;
  if (isOver(outcome))
    core.database.write("REPLACE INTO done_tasks VALUES (?, ?, ?, ?)", job.id, digest, cells, commit);
  else if (isOver(before)) core.database.write("DELETE FROM done_tasks WHERE job = ? AND digest = ?", job.id, digest);
}

/** Of these tasks, those that have landed or were dropped, or were unneeded and have been pruned since. */
export function doneAmong(core: Core, job: JobRow, tasks: PlannedTask[]): DoneTask[] {
  type Done = { digest: string; cells: string | null; commit_id?: string | null; outcome?: string | null };
  const sql = "SELECT * FROM done_tasks WHERE job = ?1 AND digest NOT IN (SELECT digest FROM job_tasks WHERE job = ?1)";
  const landed = tasksWhere(core, "job = ? AND outcome IN ('landed', 'dropped')", job.id).map(
    (task): Done => ({ ...task, commit_id: landedCommits(core, task.child).at(-1)?.commit }),
  );
  const done = new Map([...core.database.all<Done>(sql, job.id), ...landed].map((each) => [each.digest, each]));
  return tasks.flatMap(({ key, values }) => {
    const found = done.size > 0 ? done.get(keyOf(key, undefined).digest) : undefined;
    const isEdited = found?.cells !== cellsDigest(values);
    // What was unneeded or unwanted as it stood may be wanted as it is now.
    return found && (found.commit_id || !isEdited)
      ? { key, isEdited, isDropped: found.outcome === "dropped", commit: found.commit_id ?? undefined }
      : [];
  });
}

/** Another job of the project that has landed some of these very tasks, as before the plan was renamed. */
export function landedElsewhere(
  core: Core,
  job: string,
  project: string,
  tasks: PlannedTask[],
): { job: string; keys: string[] } | undefined {
  const found = jobsWhere(core, { project })
    .filter(({ name }) => name !== job)
    .map((other) => ({
      job: other.name,
      keys: doneAmong(core, other, tasks).flatMap(({ key, isEdited }) => (isEdited ? [] : key)),
    }));
  return found.find(({ keys }) => keys.length > 0);
}
