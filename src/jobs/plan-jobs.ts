// The job of a plan, which is the same every night, and remembers what was done after its children are pruned.
import { relative } from "node:path";
import { realPathOf } from "../config/project.js";
import type { Core } from "../features/feature.js";
import { digestOf, freeName, type JobRow, jobsWhere } from "./jobs.js";
import { keyOf } from "./keys.js";
import { cellsDigest } from "./map/rows.js";

export const DONE_TABLE = `
  CREATE TABLE done_tasks (job TEXT NOT NULL, digest TEXT NOT NULL, cells TEXT, PRIMARY KEY (job, digest));
  CREATE TRIGGER done_tasks_kept AFTER DELETE ON job_tasks
  WHEN old.outcome IN ('landed', 'unneeded') AND (SELECT source FROM jobs WHERE id = old.job) LIKE 'plan %'
  BEGIN REPLACE INTO done_tasks VALUES (old.job, old.digest, old.cells); END`;

/** A plan's file or folder, and for Task Master's the tag. */
export type PlanSource = { path: string; tag?: string };

/** What a plan's job is known again by, wherever its project is moved. */
export function sourceOfPlan({ path, tag = "master" }: PlanSource, project: string): string {
  return `plan ${digestOf(relative(project, realPathOf(path)), tag)}`;
}

/** The name of the job that the plan has had, or else its own name, unless another file's job has that. */
export function jobNameOfPlan(core: Core, plan: PlanSource, project: string): string {
  const known = jobsWhere(core, { project, source: sourceOfPlan(plan, project) }).at(-1);
  return known?.name ?? freeName(core, plan.path, project, ({ source }) => source === null);
}

/** Of these tasks, those that have landed or have been pruned as done, and whether each had another title then. */
export function doneAmong(
  core: Core,
  job: JobRow,
  tasks: { key: string; title: string }[],
): { key: string; isRetitled: boolean }[] {
  const sql = `SELECT digest, cells FROM done_tasks WHERE job = ?1
               UNION ALL SELECT digest, cells FROM job_tasks WHERE job = ?1 AND outcome = 'landed'`;
  const done = new Map(
    core.database.all<{ digest: string; cells: string }>(sql, job.id).map(({ digest, cells }) => [digest, cells]),
  );
  return tasks.flatMap(({ key, title }) => {
    const cells = done.size > 0 ? done.get(keyOf(key, undefined).digest) : undefined;
    return cells === undefined ? [] : { key, isRetitled: cells !== cellsDigest(title) };
  });
}
