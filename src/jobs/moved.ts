// A project that has been moved or renamed takes its jobs with it.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { type Call, type Core, optionsOf } from "../features/feature.js";
import { landedCommits } from "../landing/index.js";
import { Git } from "../system/git.js";
import { isInside } from "../system/paths.js";
import { relink, worktreeOf } from "../worktrees/index.js";
import { type JobRow, jobsWhere, stampOf } from "./jobs.js";
import { tasksWhere } from "./tasks.js";

/** Gives this project the jobs of any that is gone, if that is the same folder or the same repository. */
export async function adoptMovedJobs(call: Call & Core, project: string): Promise<void> {
  if (call.actor().child) return;
  for (const job of jobsWhere(call).filter((each) => !existsSync(each.project))) {
    const isSame = (job.stamp !== null && job.stamp === stampOf(project)) || (await hasItsCommits(call, job, project));
    // Another job of that project may have taken this one along by now.
    if (isSame && jobsWhere(call, { project: job.project }).length > 0) await moveProject(call, job.project, project);
  }
}

/** A folder that is moved to another disk is a new one, but its repository has the job's work. */
async function hasItsCommits(call: Call & Core, job: JobRow, project: string): Promise<boolean> {
  if (!existsSync(join(project, ".git"))) return false;
  const [work] = tasksWhere(call, "job = ?", job.id).flatMap(({ child }) => {
    const worktree = worktreeOf(call, child);
    return landedCommits(call, child)[0]?.commit ?? (worktree?.stage ? `refs/heads/${worktree.branch}` : []);
  });
  return work !== undefined && (await Git.in(project, call.env ?? process.env).commitAt(work)) !== undefined;
}

async function moveProject(call: Call & Core, from: string, to: string): Promise<void> {
  const { life, database, env = process.env } = call;
  const moved = (path: string): string => (isInside(path, from) ? join(to, relative(from, path)) : path);
  const children = life.store
    .children("all")
    .filter((child) => optionsOf<{ project?: string }>(child).project === from);
  for (const { id } of children) {
    const worktree = worktreeOf(call, id);
    if (worktree)
      await relink(call, worktree, { repository: moved(worktree.repository), source: moved(worktree.source) }, env);
  }
  for (const { id } of children) {
    const { spec } = life.child(id);
    life.store.updateChild(id, { spec: { ...spec, cwd: moved(spec.cwd), options: { ...spec.options, project: to } } });
  }
  for (const table of ["jobs", "usage", "events"])
    database.write(`UPDATE OR IGNORE ${table} SET project = ? WHERE project = ?`, to, from);
}
