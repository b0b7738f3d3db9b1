import { projectOf } from "../../config/project.js";
import type { Job } from "../../lifecycle/index.js";
import type { Call, Core } from "../feature.js";
import { worktreeNames } from "../worktrees/index.js";
import { type JobRow, jobsWhere, summaryOf } from "./jobs.js";

export interface JobStatus {
  summary: Job;
  /** How many have completed with work that is still in their worktrees. */
  unmerged: number;
  /** Its name alone does not find it from where the caller is. */
  shadowed: boolean;
}

/** It reads no child: a worktree is kept only while it has work. */
export function statusOf(call: Call & Core, jobs: JobRow[]): JobStatus[] {
  const groups = call.database.all<{ job: string; count: number }>(
    `SELECT job, count(*) AS count FROM job_children
     WHERE child IN (SELECT value FROM json_each(?)) AND state = 'completed' AND NOT merged GROUP BY job`,
    JSON.stringify(worktreeNames(call.home)),
  );
  const here = projectOf(call.originalDirectory(call.cwd));
  return jobs.map((job) => ({
    summary: summaryOf(call, job),
    unmerged: groups.find((group) => group.job === job.id)?.count ?? 0,
    shadowed: job.project !== here && jobsWhere(call, { name: job.name }).length > 1,
  }));
}
