import { join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { removeStaleLocks } from "./clear.js";
import { requireWorktree, saveWorktree, type Worktree } from "./worktree.js";

/**
 * Brings a worktree up to a later `base`, with `tree` as its uncommitted files, but for those that are `kept` as they
 * are. The child's own commits stay in its history. Ignored files are not touched. The caller holds its lock.
 */
export async function catchUp(
  stores: Stores,
  worktree: Worktree,
  change: { base: string; head: string; tree: string },
  { base, tree, kept, conflicts }: { base: string; tree: string; kept: string[] } & Pick<Worktree, "conflicts">,
  env: Environment,
): Promise<void> {
  const git = Git.ofRepository(worktree.repository, env);
  const head = (await git.isAncestor(change.head, change.base))
    ? base
    : await git.scratchCommit(`${base}^{tree}`, change.head, base);
  const catchingUp = { before: change.tree, head, tree, kept };
  await saveWorktree(stores, worktree, { base, start: undefined, landed: undefined, catchingUp, conflicts });
  await finishCatchingUp(stores, requireWorktree(stores, worktree.owner), env);
}

/** It may be done again after a crash at any point. */
export async function finishCatchingUp(stores: Stores, worktree: Worktree, env: Environment): Promise<void> {
  const { path, branch, catchingUp } = worktree;
  if (!catchingUp) return;
  const git = Git.atTop(path, env);
  const { own, common } = await git.directories();
  await removeStaleLocks(join(own, "index"), join(own, "HEAD"), join(common, "refs/heads", branch));
  await git.run(["read-tree", catchingUp.before]);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", catchingUp.tree]);
  await git.restore(catchingUp.before, catchingUp.kept);
  // The reset would move whichever branch HEAD names, and the child may have pointed that at one of the user's.
  await git.run(["update-ref", "--no-deref", "HEAD", catchingUp.head]);
  await git.run(["reset", "--quiet", "--mixed", catchingUp.head]);
  await git.run(["update-ref", "--no-deref", `refs/heads/${branch}`, catchingUp.head]);
  await git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await saveWorktree(stores, worktree, { catchingUp: undefined });
}
