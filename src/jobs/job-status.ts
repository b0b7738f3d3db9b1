import { projectOf } from "../config/project.js";
import type { Call, Core } from "../features/feature.js";
import { flakesOfJob } from "../landing/index.js";
import { type ChildRow, paced } from "../lifecycle/index.js";
import type { Flake, Job, Outcomes } from "../records.js";
import { worktreeOwners } from "../worktrees/index.js";
import { type JobRow, jobsWhere } from "./jobs.js";
import { type Status, statusOf } from "./outcome.js";
import { outcomesOf, summaryOf } from "./progress.js";
import { taskOf, tasksWhere } from "./tasks.js";

export interface JobStatus {
  summary: Job;
  outcomes: Outcomes;
  /** The tasks that have a next step. */
  open: OpenTask[];
  flakes: Flake[];
  /** The job's name alone does not find it from where the caller is. */
  shadowed: boolean;
}

export interface OpenTask extends Status {
  child: string;
  name?: string;
  key?: string;
  row?: number;
}

/** Of the tasks that ended well, it reads only those with a worktree: one is kept only while it has work. */
export function statusOfJobs(call: Call & Core, jobs: JobRow[]): Promise<JobStatus[]> {
  const { child: self } = call.actor();
  const here = projectOf(call.originalDirectory(call.cwd));
  const owners = JSON.stringify(worktreeOwners(call));
  const mayBeOpen =
    "outcome NOT IN ('completed', 'landed', 'unneeded', 'dropped') OR child IN (SELECT value FROM json_each(?))";
  return Promise.all(
    jobs.map(async (job) => {
      const found = await paced(tasksWhere(call, `job = ? AND (${mayBeOpen})`, job.id, owners), (task) => {
        const child = call.life.store.child(task.child);
        return child && (!self || child.ancestors.includes(self)) ? openTaskOf(call, child) : [];
      });
      const open = found.filter(({ step, outcome }) => step || outcome === "failed" || outcome === "blocked");
      return {
        summary: summaryOf(call, job),
        outcomes: outcomesOf(call, job),
        open,
        flakes: flakesOfJob(call, job.id),
        shadowed: job.project !== here && jobsWhere(call, { name: job.name }).length > 1,
      };
    }),
  );
}

export function openTaskOf(core: Core, child: ChildRow): OpenTask {
  const { key, row } = taskOf(core, child) ?? {};
  return { ...statusOf(core, child), child: child.id, name: child.name, key, row: row ?? undefined };
}
