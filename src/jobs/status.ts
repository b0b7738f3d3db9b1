import { projectOf } from "../config/project.js";
import type { Call, Core } from "../features/feature.js";
import type { Job, Merge } from "../lifecycle/index.js";
import { worktreeNames } from "../worktrees/index.js";
import { type JobRow, jobsWhere, summaryOf } from "./jobs.js";

export interface JobStatus {
  summary: Job;
  /** How many have completed with work that is still in their worktrees. */
  unmerged: number;
  /** The verdicts on those of them that were to land their own work. */
  keptOut: Merge[];
  /** How many failed for a spent budget, which a retry would only meet again. */
  overBudget: number;
  /** Its name alone does not find it from where the caller is. */
  shadowed: boolean;
}

/** Of those that completed, it reads only the children with a worktree: one is kept only while it has work. */
export function statusOf(call: Call & Core, jobs: JobRow[]): JobStatus[] {
  const owners = call.database.all<{ job: string; child: string }>(
    `SELECT job, child FROM job_children
     WHERE child IN (SELECT value FROM json_each(?)) AND state = 'completed' AND NOT merged ORDER BY rowid`,
    JSON.stringify(worktreeNames(call.home)),
  );
  const here = projectOf(call.originalDirectory(call.cwd));
  return jobs.map((job) => {
    const unmerged = owners.filter((owner) => owner.job === job.id);
    return {
      summary: summaryOf(call, job),
      unmerged: unmerged.length,
      keptOut: unmerged.flatMap(({ child }) => keptOutBy(call, child) ?? []),
      overBudget: countOverBudget(call, job),
      shadowed: job.project !== here && jobsWhere(call, { name: job.name }).length > 1,
    };
  });
}

function countOverBudget({ database }: Core, job: JobRow): number {
  const lastFailure = `SELECT CASE WHEN json_valid(body) THEN body ->> '$.outcome.error.kind' END FROM runs
                       WHERE runs.child = job_children.child ORDER BY number DESC LIMIT 1`;
  const sql = `SELECT count(*) AS count FROM job_children WHERE job = ? AND state = 'failed' AND (${lastFailure}) = 'budget'`;
  database.flush();
  return database.get<{ count: number }>(sql, job.id)?.count ?? 0;
}

function keptOutBy({ life: { store } }: Core, id: string): Merge | undefined {
  const child = store.child(id);
  const merge = child && store.run(id, child.run)?.extras?.merge;
  return merge?.state === "merged" || merge?.state === "unchanged" ? undefined : merge;
}
