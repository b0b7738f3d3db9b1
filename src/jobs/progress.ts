import { type Event, eventLog } from "../features/events/index.js";
import { type Core, perSupervisor } from "../features/feature.js";
import { jobOf, jobsWhere, summaryOf } from "./jobs.js";

/** By job: how many things other than its runs are under way for it. */
const holds = perSupervisor(() => new Map<string, number>());

/** Keeps a job's counts up with what happens to its children. */
export function trackProgress(core: Core, event: Event): void {
  const child = event.job === undefined ? undefined : core.life.store.child(event.child ?? "");
  const job = child && jobOf(child);
  if (!job) return;
  const set = (change: string, ...values: string[]): void =>
    core.database.write(`UPDATE job_children SET ${change} WHERE child = ?`, ...values, child.id);
  if (event.type === "started") set("state = 'live', merged = 0");
  if (event.type === "ended") set("state = ?", event.report.state);
  if (event.type === "merge" && event.merge.state === "merged") set("merged = 1");
}

/** The job does not count as over until the function that this returns is called, once. */
export function holdJob(core: Core, job: string): () => void {
  const held = holds(core);
  held.set(job, (held.get(job) ?? 0) + 1);
  return () => {
    const left = (held.get(job) ?? 1) - 1;
    if (left > 0) held.set(job, left);
    else held.delete(job);
    tellIfOver(core, job);
  };
}

export function tellIfOver(core: Core, id: string): void {
  if (holds(core).has(id) || core.database.get("SELECT 1 FROM job_children WHERE job = ? AND state = 'live'", id))
    return;
  for (const job of jobsWhere(core, { id })) {
    eventLog(core.life).append({ job: job.name, project: job.project }, { type: "job", summary: summaryOf(core, job) });
  }
}
