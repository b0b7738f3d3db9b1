// Tasks that come after others. Such a task's run waits before it asks for a slot, so it has no process and no worktree.
// If an earlier task does not land, that run ends as `blocked`, and a new one begins when that task moves again.
import { lastRun } from "../features/children.js";
import { type Core, optionsOf } from "../features/feature.js";
import { attemptOf, entryOf, landedCommits, termsOf } from "../landing/index.js";
import { BEGUN, bringEnvironment, type ChildRow, decide, fail, type Run } from "../lifecycle/index.js";
import type { TaskOutcome } from "../records.js";
import { prunedWithChild } from "../store/child-table.js";
import { updateWorktree, worktreeOf } from "../worktrees/index.js";
import { keyOf } from "./keys.js";
import { statusOf } from "./outcome.js";
import { type TaskRow, taskOf, tasksWhere } from "./tasks.js";

/** A row for each task that a child still waits for, by that task's digest. It goes once that task is done. */
export const WAITS_TABLE = `
  CREATE TABLE waits (child TEXT NOT NULL, job TEXT NOT NULL, digest TEXT NOT NULL, key TEXT NOT NULL);
  CREATE INDEX waits_by_child ON waits (child);
  CREATE INDEX waits_by_task ON waits (job, digest);
  ${prunedWithChild("waits")}`;

export interface OrderOptions {
  /** The keys of the tasks that it comes after. */
  after?: string[];
  /** How many tasks the longest chain has that begins with it. */
  chain?: number;
}

type Wait = { digest: string; key: string; task: string | null; outcome: TaskOutcome | null };

/** The tasks that a child comes after, as far as its job has them. */
export function earlierTasks(core: Core, child: ChildRow): TaskRow[] {
  const { after = [] } = optionsOf<OrderOptions>(child);
  const job = after.length > 0 ? taskOf(core, child)?.job : undefined;
  if (job === undefined) return [];
  const parent = child.ancestors[0] === undefined ? undefined : core.life.child(child.ancestors[0]);
  return after.flatMap((key) => tasksWhere(core, "job = ? AND digest = ?", job, keyOf(key, parent).digest));
}

/** Notes what a child waits for, from its options. A run that has begun its work waits for nothing. */
export function storeWaits(core: Core, id: string): void {
  const { life, database } = core;
  database.write("DELETE FROM waits WHERE child = ?", id);
  if (life.live.get(id)?.row.generation) return;
  for (const { job, digest, key, child } of earlierTasks(core, life.child(id))) {
    if (!isDone(core, child))
      database.write("INSERT INTO waits VALUES (?, ?, ?, ?)", id, job, digest, JSON.stringify(key));
  }
  life.changes.announce(`state:${id}`);
}

/** What a run has to wait for before it asks for a slot, if anything. */
export function waitForEarlier(core: Core, run: Run): Promise<void> | undefined {
  const { life } = core;
  const { id } = run.child;
  const { after, chain } = optionsOf<OrderOptions>(life.child(id));

  const hasBegun = run.row.generation > 0 || entryOf(core, id)?.isMending;
  run.slot.priority = hasBegun && termsOf(core, id) ? BEGUN : chain;
  if (!after?.length || run.row.generation > 0) return undefined;

  function settled(): Wait[] | undefined {
    const sql = `SELECT waits.digest, waits.key, job_tasks.child AS task, outcome FROM waits
                 LEFT JOIN job_tasks USING (job, digest) WHERE waits.child = ?`;
    const waits = core.database.all<Wait>(sql, id);
    const stuck = waits.filter(({ outcome }) => !isUnderWay(outcome));
    return waits.length === 0 || stuck.length > 0 ? stuck : undefined;
  }
  return run.during({ on: "tasks" }, async () => {
    // An earlier task may move again between the announcement and this step.
    while (!settled()) await life.changes.until(`state:${id}`, settled, run.scope.signal);
    const [stuck] = settled() ?? [];
    if (stuck) block(core, run, stuck);
    else startFromTheirWork(core, life.child(id));
    run.scope.signal.throwIfAborted();
  });
}

/**
 * Passes a task's new outcome on to those that wait for it. Gives the children that it had blocked, if it is no longer
 * in their way, and the environment for them.
 */
export function passOn(core: Core, task: TaskRow, outcome: TaskOutcome): { freed: string[]; env: Run["env"] } {
  const { life, database } = core;
  const env =
    life.live.get(task.child)?.env ?? attemptOf(core, task.child)?.env ?? life.lastEnvironments.get(task.child);
  const sql = "FROM waits WHERE job = ? AND digest = ?";
  const waiting = database
    .all<{ child: string }>(`SELECT child ${sql}`, task.job, task.digest)
    .map(({ child }) => life.child(child));
  const isOver = waiting.length > 0 && isDone(core, task.child);
  if (isOver) database.write(`DELETE ${sql}`, task.job, task.digest);
  for (const { id, root, reportsTo } of waiting) {
    if (isOver) bringEnvironment(life, root, { address: reportsTo, env });
    life.changes.announce(`state:${id}`);
  }
  const isFreed = (child: ChildRow): boolean => lastRun(life, child)?.blockedBy?.digest === task.digest;
  return { freed: isOver || isUnderWay(outcome) ? waiting.filter(isFreed).map(({ id }) => id) : [], env };
}

/** Its work has landed, or there is none that could. */
function isDone(core: Core, id: string): boolean {
  const child = core.life.store.child(id);
  const { outcome, step } = child ? statusOf(core, child) : {};
  return outcome === "landed" || outcome === "unneeded" || (outcome === "completed" && !step);
}

function isUnderWay(outcome: TaskOutcome | null): boolean {
  return outcome === "waiting" || outcome === "working";
}

function block({ life }: Core, run: Run, { digest, key: stored, task }: Wait): void {
  const key: string = JSON.parse(stored);
  const earlier = task === null ? undefined : life.store.child(task);
  const cause = (earlier && lastRun(life, earlier)?.blockedBy?.cause) ?? { key, child: task ?? undefined };
  const through = cause.key === key ? "" : `, and so after ${cause.key}`;
  run.save({ blockedBy: { digest, cause } });
  decide(life, run, {
    state: "failed",
    error: fail("blocked", `It comes after ${key}${through}, which has not landed.`),
  });
}

/** Has a worktree that is yet to be made begin on the branch where the earlier tasks have landed. */
function startFromTheirWork(core: Core, child: ChildRow): void {
  const worktree = worktreeOf(core, child.id);
  if (!worktree || worktree.stage) return;
  const [branch] = earlierTasks(core, child).flatMap((task) => landedCommits(core, task.child).at(-1)?.branch ?? []);
  if (branch !== undefined && branch !== worktree.follows) updateWorktree(core, child.id, { follows: branch });
}
