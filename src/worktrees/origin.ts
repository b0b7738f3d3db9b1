import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { changeIn } from "./change.js";
import { type Worktree, type WorktreePlan, worktreeAround } from "./worktree.js";

/** Where a worktree starts, in place of the caller's last commit. For a commit, that is `{ base }` alone. */
export type Origin = Partial<Pick<WorktreePlan, "repository" | "source" | "folder" | "base" | "start" | "disposable">>;

/** The work in a worktree as it stands, for a child that is started in `cwd`. Nothing, if there is none. */
export async function workAsOrigin(
  stores: Stores,
  worktree: Worktree,
  cwd: string,
  env: Environment,
): Promise<Origin | undefined> {
  const change = await changeIn(stores, worktree, env);
  if (!change) return undefined;
  const files = await Git.ofRepository(worktree.repository, env).scratchCommit(change.tree, change.head);
  // What is merged back into that same worktree must not bring its work a second time.
  if (worktreeAround(stores, cwd)?.owner === worktree.owner) return { base: files };
  return { base: change.base, start: { head: change.head, files } };
}
