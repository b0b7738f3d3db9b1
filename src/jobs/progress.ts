// Keeps reports, the table of tasks and the event log up with each task's outcome.

import { amendReport, lastRun, runsOf } from "../features/children.js";
import { emit, eventLog } from "../features/events/index.js";
import type { Core } from "../features/feature.js";
import { spentByJob, uncountedInJob } from "../features/usage/index.js";
import { entryOf, isOpen } from "../landing/index.js";
import { definedOnly, isLive, isoTime } from "../lifecycle/index.js";
import type { Job, Outcomes } from "../records.js";
import { type JobRow, jobsWhere } from "./jobs.js";
import { passOn } from "./order.js";
import { statusOf, viewTask } from "./outcome.js";
import { rememberIfDone } from "./plan-jobs.js";
import { taskOf, tasksWhere } from "./tasks.js";
import { unblock } from "./unblock.js";

const STATES = ["live", "completed", "failed", "cancelled"];

/** Puts a child's outcome and next step on its last report, and on each that tells of a merge. */
export function noteOnReports(core: Core, id: string): void {
  const { life } = core;
  const child = life.child(id);
  if (isLive(child.state)) return;
  const { outcome, next, evidence, flake } = statusOf(core, child);
  const rows = runsOf(life, child).filter((row) => !row.damaged && (row.number === child.run || row.extras?.merge));
  for (const row of rows) amendReport(life, row, { outcome, next, evidence, flake });
}

/** Stores how a child's task stands now, if it has one. Tells of a new outcome, and of the job's end if this was it. */
export function trackTask(core: Core, id: string): void {
  const child = core.life.store.child(id);
  const task = child && taskOf(core, child);
  if (!task) return;
  const { outcome } = statusOf(core, child);
  const isBusy = isLive(child.state) || isOpen(entryOf(core, id));
  const wasBusy = core.database.get("SELECT 1 FROM job_tasks WHERE child = ? AND isBusy", id);
  const sql = "UPDATE job_tasks SET state = ?, outcome = ?, isBusy = ? WHERE child = ?";
  core.database.write(sql, isLive(child.state) ? "live" : child.state, outcome, Number(isBusy), id);

  const [job] = jobsWhere(core, { id: task.job });
  if (job && task.outcome && task.outcome !== outcome)
    emit(core.life, id, { type: "task", task: viewTask(core, job.name, task) });
  if (job) rememberIfDone(core, job, task, outcome);
  if (task.outcome && task.key !== undefined && (task.outcome !== outcome || outcome === "completed")) {
    const { freed, env } = passOn(core, task, outcome);
    unblock(core, freed, env);
  }
  if (!job || !wasBusy || isBusy || core.database.get("SELECT 1 FROM job_tasks WHERE job = ? AND isBusy = 1", job.id))
    return;
  eventLog(core.life).append(
    { job: job.name, project: job.project },
    { type: "job", summary: summaryOf(core, job), outcomes: outcomesOf(core, job) },
  );
}

/** Keeps those of these children that an earlier task has blocked from starting by themselves, and gives them. */
export function cancelBlocked(core: Core, ids: string[]): string[] {
  const { life } = core;
  return ids.filter((id) => {
    const run = life.live.has(id) ? undefined : lastRun(life, life.child(id));
    if (!run?.blockedBy) return false;
    life.store.saveRun(Object.assign(run, { blockedBy: undefined, isCalledOff: true }));
    noteOnReports(core, id);
    trackTask(core, id);
    return true;
  });
}

/** Works out the outcomes that are not stored yet, as after an upgrade of the store. */
export function trackNewTasks(core: Core): void {
  for (const { child } of tasksWhere(core, "outcome IS NULL")) {
    if (core.life.store.child(child)) noteOnReports(core, child);
    trackTask(core, child);
  }
}

/** How many of a job's tasks have each outcome. */
export function outcomesOf({ database }: Core, job: JobRow): Outcomes {
  const sql = "SELECT outcome, count(*) AS count FROM job_tasks WHERE job = ? GROUP BY outcome";
  return Object.fromEntries(
    database.all<{ outcome: string; count: number }>(sql, job.id).map(({ outcome, count }) => [outcome, count]),
  );
}

export function summaryOf(core: Core, { id, name, project, createdAt }: JobRow): Job {
  const counts = STATES.map((state) => `count(*) FILTER (WHERE state = '${state}') AS ${state}`);
  const sql = `SELECT ${counts}, count(*) FILTER (WHERE outcome = 'landed') AS merged FROM job_tasks WHERE job = ?`;
  const { live, completed, failed, cancelled, merged } = core.database.get<Job>(sql, id) as Job;
  const usage = spentByJob(core, name, project, createdAt);
  const agents = usage?.costUsd === undefined ? [] : uncountedInJob(core, name, project, createdAt);
  const job = definedOnly({
    name,
    project,
    createdAt: isoTime(createdAt),
    usage,
    uncounted: agents[0] ? agents : undefined,
  });
  return { ...job, live, completed, failed, cancelled, merged };
}
