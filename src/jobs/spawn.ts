import { type Call, type Core, optionsOf, type Placed, type Planned, type SpawnRequest } from "../features/feature.js";
import { askedTerms } from "../landing/index.js";
import { BroodError, type ChildRow, type Spec, spawn } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { requireFreeBranches, worktreePlanOf } from "../worktrees/index.js";
import { digestOf, type JobRow, jobsWhere, openJob } from "./jobs.js";
import { keyOf } from "./keys.js";
import { adoptMovedJobs } from "./moved.js";
import { earlierTasks } from "./order.js";
import { placeTask } from "./place.js";
import { startFromToday } from "./rebuild/today.js";
import { type TaskRow, taskWithDigest } from "./tasks.js";

/** Stores a planned child. In a job, its key may turn out to have one already. */
export async function placeChild(call: Call & Core, plan: () => Planned, request: SpawnRequest): Promise<Placed> {
  const { spec } = plan().child;
  const { project } = optionsOf<{ project: string }>({ spec });
  if (request.job !== undefined) await adoptMovedJobs(call, project);
  const taken = worktreePlanOf({ spec })?.branch === undefined ? [] : await takenBranches(call, spec);
  const [earlier] = jobsWhere(call, { name: request.job ?? "", project });
  const ofBranch = request.job === undefined ? [] : (await startFromToday(call, earlier, spec)).notes;
  const planned = plan();
  const { child, prompt, by, notes } = planned;
  notes.push(...ofBranch);
  if (request.job === undefined) {
    requireFreeBranches(call, [spec], taken);
    return { prompted: spawn(call.life, child, prompt, by), notes };
  }
  const key =
    request.key === undefined
      ? { digest: digestOf(spec.agent, prompt.text, child.parent?.id) }
      : keyOf(request.key, child.parent);
  const [job] = jobsWhere(call, { name: request.job, project });
  if (!job || !taskWithDigest(call, job, key.digest)) requireFreeBranches(call, [spec], taken);
  if (request.after?.length) requireEarlier(call, job, request.after, key.digest, child.parent);
  return placeTask(call, openJob(call, request.job, project), key, planned);
}

/** Refuses to have a task come after one that the job lacks, or after one that comes after it. */
function requireEarlier(
  core: Core,
  job: JobRow | undefined,
  after: string[],
  own: string,
  parent: ChildRow | undefined,
): void {
  const earlier = new Map<string, TaskRow>();
  for (const key of after) {
    const task = job && taskWithDigest(core, job, keyOf(key, parent).digest);
    if (!task)
      throw new BroodError(
        "usage",
        `after: the job has no task with the key ${JSON.stringify(key)}. Start that one first.`,
      );
    earlier.set(task.digest, task);
  }
  // Nothing can come after a task that is new.
  if (!job || !taskWithDigest(core, job, own)) return;
  for (const { child } of earlier.values())
    for (const task of earlierTasks(core, core.life.child(child))) earlier.set(task.digest, task);
  if (earlier.has(own)) throw new BroodError("usage", "after: these tasks would wait for each other in a circle.");
}

/** The names that a planned child's branch may not have, each with the reason. */
export async function takenBranches({ env = process.env }: Call, spec: Spec): Promise<[string, string][]> {
  const { repository } = worktreePlanOf({ spec }) ?? {};
  const existing = repository ? await Git.ofRepository(repository, env).branches() : [];
  const target = askedTerms({ spec })?.branch;
  const taken = existing.map((name): [string, string] => [name, "exists already"]);
  return target ? [[target, "is the one to land on"], ...taken] : taken;
}
