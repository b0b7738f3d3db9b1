import { projectOf } from "../../config/project.js";
import type { Job, Merge } from "../../lifecycle/index.js";
import type { Call, Core } from "../feature.js";
import { worktreeNames } from "../worktrees/index.js";
import { type JobRow, jobsWhere, summaryOf } from "./jobs.js";

export interface JobStatus {
  summary: Job;
  /** How many have completed with work that is still in their worktrees. */
  unmerged: number;
  /** The verdicts on those of them that were to land their own work. */
  keptOut: Merge[];
  /** Its name alone does not find it from where the caller is. */
  shadowed: boolean;
}

/** It reads only the children with a worktree: one is kept only while it has work. */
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
      shadowed: job.project !== here && jobsWhere(call, { name: job.name }).length > 1,
    };
  });
}

function keptOutBy({ life: { store } }: Core, id: string): Merge | undefined {
  const child = store.child(id);
  const merge = child && store.run(id, child.run)?.extras?.merge;
  return merge?.state === "merged" || merge?.state === "unchanged" ? undefined : merge;
}
