import { z } from "zod";
import { duration } from "../../config/values.js";
import type { ChildRow, Environment, Lifecycle } from "../../lifecycle/index.js";
import { BroodError, childAt, isWithin, messageOf } from "../../lifecycle/index.js";
import { pruneOldTips, relocate, removeIfUnchanged, removeWorktree } from "../../worktrees/index.js";
import { occupants, type Worktree, withLock, worktreeOf } from "../../worktrees/worktree.js";
import { type Call, type Core, defineFeature, id, method } from "../feature.js";
import { failIfDamaged, removeStrayWorktree, strayWorktree } from "./damaged.js";
import { type Hold, holdSources, storedHolds, strayHold, worktreeHold } from "./holds.js";

/** What became of one tree, which is known by its root. */
export type Pruned = { child: string; name?: string; children: number } & (
  | { state: "removed" }
  | ({ state: "kept" } & Hold)
);

export const prune = defineFeature({
  hooks: ({ life }) => ({ runStarted: (run) => failIfDamaged(life, run) }),
  methods: {
    /** `discard` names children whose work and unread items may go, with their descendants', whatever their age. */
    prune: method({
      input: z.strictObject({ olderThan: duration, discard: z.array(id).default([]) }),
      access: { only: "person", act: "prunes children" },
      handle: (call, { olderThan, discard }) => pruneTrees(call, olderThan, discard),
    }),
  },
});

/** Removes each tree that has ended and that nothing holds. Gives every tree, oldest first. */
async function pruneTrees(core: Call & Core, olderThan: number, named: string[]): Promise<Pruned[]> {
  const { life, home, hooks, cwd, env = process.env } = core;
  const discard = named.map((each) => core.find(each).id);
  const before = life.clock.now() - olderThan;

  let storedHold = storedHolds(core, before, discard);
  const holdOn = (tree: ChildRow[]): Hold | undefined => storedHold(tree) ?? strayHold(home, tree);
  clearDamagedItems(life);
  const unwanted = life.store.children("all").filter((child) => discard.some((id) => isWithin(child, id)));
  for (const worktree of unwanted.flatMap(({ id }) => worktreeOf(core, id) ?? []))
    await relocate(core, worktree, cwd, env);
  await discardWork(core, unwanted, env);
  await pruneOldTips(core, before, env);

  const holds = new Map<string, Hold | undefined>();
  for (const [root, tree] of trees(life)) holds.set(root, holdOn(tree) ?? (await clearWorktrees(core, tree, env)));

  // Children may have come or been resumed meanwhile. From here on nothing is awaited.
  const all = trees(life);
  storedHold = storedHolds(core, before, discard);
  for (const [root, tree] of all) holds.set(root, holds.get(root) ?? holdOn(tree) ?? worktreeHold(core, tree));
  holdSources(all, holds);
  const gone = [...all].flatMap(([root, tree]) => (holds.get(root) ? [] : tree.map(({ id }) => id)));
  life.store.removeChildren(gone);
  for (const hook of hooks) hook.pruned?.(gone, before);
  for (const id of gone) life.lastEnvironments.delete(id);
  life.changes.announce("tree");

  return [...all].map(([child, tree]) => {
    const hold = holds.get(child);
    const about = { child, ...(tree[0]?.name && { name: tree[0].name }), children: tree.length };
    return hold ? { ...about, state: "kept", ...hold } : { ...about, state: "removed" };
  });
}

function trees(life: Lifecycle): Map<string, ChildRow[]> {
  const byRoot = new Map<string, ChildRow[]>();
  for (const child of life.store.children("all")) {
    if (!byRoot.get(child.root)?.push(child)) byRoot.set(child.root, [child]);
  }
  return byRoot;
}

/** A live child is still to hear that something for it was lost. */
function clearDamagedItems({ store, live }: Lifecycle): void {
  for (const { id, to, state } of store.damagedItems()) {
    if (state === "taken" || !live.has(childAt(to) ?? "")) store.clearItem(id);
  }
}

async function discardWork(core: Core, children: ChildRow[], env: Environment): Promise<void> {
  const { life, home } = core;
  const worktrees = children.flatMap(({ id }) => worktreeOf(core, id) ?? []);
  const refuseLive = (id: string | undefined): void => {
    if (id) throw new BroodError("refused", `${id} is still live, so its work cannot be discarded. Cancel it first.`);
  };
  refuseLive(children.find(({ id }) => life.live.has(id))?.id);
  for (const worktree of worktrees) {
    refuseLive(occupants(core, worktree)[0]?.child.id);
    await withLock(core, worktree, (now) => removeWorktree(core, now, env));
  }
  for (const child of children) {
    const stray = strayWorktree(home, child);
    if (!stray) continue;
    refuseLive(occupants(core, stray)[0]?.child.id);
    await removeStrayWorktree(stray, env);
  }
}

/** Removes a tree's worktrees, up to the first that holds work or cannot be read. */
async function clearWorktrees(core: Core, tree: ChildRow[], env: Environment): Promise<Hold | undefined> {
  async function clear(worktree: Worktree): Promise<Hold | undefined> {
    const [live] = occupants(core, worktree);
    if (live) return { why: "live", by: live.child.id };
    const { kept, warnings } = await removeIfUnchanged(core, worktree, env);
    const detail = warnings.join(" ");
    // Its worktree may be gone, but the tree stays this once, so that the warning is seen.
    return kept || detail ? { why: "unmerged", by: worktree.owner, ...(detail && { detail }) } : undefined;
  }
  for (const worktree of tree.map(({ id }) => worktreeOf(core, id))) {
    if (!worktree?.stage) continue;
    const hold = await withLock(core, worktree, clear).catch(
      (error: unknown): Hold => ({ why: "unmerged", by: worktree.owner, detail: messageOf(error) }),
    );
    if (hold) return hold;
  }
  return undefined;
}
