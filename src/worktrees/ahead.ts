// A worktree that is made and set up while its run still waits for a slot.
import type { Run } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { removeWorktree } from "./checkout.js";
import { type IsInput, moveWorktree } from "./setup-inputs.js";
import { saveWorktree, updateWorktree, type Worktree } from "./worktree.js";

/** What the setup of each run's worktree depends on. After a restart that is not known. */
export const inputsOf = new WeakMap<Run, IsInput>();

/** Brings such a worktree up to its branch, or else removes it, so that it is made anew. The caller holds its lock. */
export async function bringUpToBranch(stores: Stores, run: Run, worktree: Worktree): Promise<void> {
  const { path, repository, follows = "", base = "", stage, setupCommit, owner } = worktree;
  const { env = process.env } = run;
  const tip = (await Git.ofRepository(repository, env).tipOf(follows)) ?? base;
  const isInput = inputsOf.get(run);
  const mayMove = stage === "ready" && isInput && (!setupCommit || tip === base);
  if (mayMove && (await moveWorktree(Git.atTop(path, env), base, tip, isInput)))
    return saveWorktree(stores, worktree, { base: tip, isAhead: undefined });
  if (stage) await removeWorktree(stores, { ...worktree, isAhead: undefined }, env);
  updateWorktree(stores, owner, { isAhead: undefined });
}
