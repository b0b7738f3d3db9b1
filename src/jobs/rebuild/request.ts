// A job's side of a rebuild, and the words for how it went. Drop, rebase, a night's start and a pull request share it.
import { addAbortListener } from "node:events";
import { type Call, type Core, optionsOf } from "../../features/feature.js";
import { type RebuildRequest, type Rebuilt, rebuildBranch } from "../../landing/index.js";
import { type ChildRow, someOf } from "../../lifecycle/index.js";
import type { WorktreePlan } from "../../worktrees/index.js";
import type { OrderOptions } from "../order.js";
import { type TaskRow, taskOf, tasksWhere } from "../tasks.js";

type Order = Pick<RebuildRequest, "terms" | "onto" | "behind" | "drop" | "mustBeMerged"> & {
  author: ChildRow;
  worktree: WorktreePlan;
};

/** Rebuilds a branch for a caller. If the caller leaves before the branch has moved, it stays as it was. */
export async function rebuildFor(
  call: Call & Core,
  { author, worktree, ...order }: Order,
): Promise<Rebuilt | undefined> {
  const { address, env = process.env } = call.actor();
  const scope = call.scope.nest();
  const leaving = addAbortListener(call.signal, () => scope.abort());
  const site = { core: call, authors: [author], worktree, env, scope };
  try {
    return await rebuildBranch({ ...order, site, address, dependentsOf: dependentsFinder(call) });
  } finally {
    leaving[Symbol.dispose]();
    await scope.release();
  }
}

/** Gives the function that finds the children which come after a child, however indirectly. It reads each job once. */
export function dependentsFinder(core: Core): (child: string) => string[] {
  const laterIn = new Map<string, Map<string, TaskRow[]>>();
  function laterOf(job: string): Map<string, TaskRow[]> {
    const later = laterIn.get(job) ?? new Map<string, TaskRow[]>();
    for (const task of laterIn.has(job) ? [] : tasksWhere(core, "job = ?", job)) {
      for (const key of optionsOf<OrderOptions>(core.life.child(task.child)).after ?? [])
        if (!later.get(key)?.push(task)) later.set(key, [task]);
    }
    laterIn.set(job, later);
    return later;
  }
  return (child) => {
    const task = taskOf(core, core.life.child(child));
    const found = new Set(task ? [task] : []);
    // A set's loop also visits what is added during it.
    for (const { job, key = "" } of found) for (const next of laterOf(job).get(key) ?? []) found.add(next);
    return [...found].slice(1).map((each) => each.child);
  };
}

/** The keys of these children's tasks, or else their ids. */
export function keysOf(core: Core, children: string[]): string {
  const keyOf = (id: string): string => {
    const child = core.life.store.child(id);
    return (child && taskOf(core, child)?.key) ?? id;
  };
  return someOf(children.map(keyOf), 10);
}

export function notesOn(core: Core, { branch, from, oldTip, upstream, mending, notes }: Rebuilt): string[] {
  return [
    ...notes,
    upstream[0] && `These are there already, and count as landed: ${keysOf(core, upstream)}.`,
    mending[0] &&
      `These no longer fit as they were, and land again, mended by their authors if need be: ${keysOf(core, mending)}.`,
    oldTip && `The old tip of ${branch} is ${from.slice(0, 12)}, and is kept as ${oldTip}.`,
  ].flatMap((note) => note || []);
}

/** "main" for refs/heads/main. */
export function shortName(ref: string): string {
  return ref.replace(/^refs\/(?:heads|remotes|tags)\//, "");
}
