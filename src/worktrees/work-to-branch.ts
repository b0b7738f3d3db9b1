import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { readChange } from "./change.js";
import { removeIfUnchanged } from "./removal.js";
import { requireWorktree, saveWorktree, type Worktree, withLock } from "./worktree.js";

/** Moves a worktree's work to a new branch, and removes the worktree. Gives a sentence for each thing that is kept. */
export function moveWorkToBranch(stores: Stores, of: Worktree, env: Environment): Promise<string[]> {
  return withLock(stores, of, async (worktree) => {
    const { owner, repository } = worktree;
    const change = await readChange(stores, worktree, env);
    const notes: string[] = [];
    if (change && !change.obstacle) {
      const [{ base, head, tree }, git] = [change, Git.ofRepository(repository, env)];
      const commit = await git.scratchCommit(tree, head);
      const branch = `brood/${owner}-${commit.slice(0, 8)}`;
      await git.run(["update-ref", `refs/heads/${branch}`, commit]);
      await saveWorktree(stores, worktree, { landed: { base, head, tree } });
      notes.push(`What ${owner} did after its work had landed is kept on the branch ${branch}.`);
    }
    return [...notes, ...(await removeIfUnchanged(stores, requireWorktree(stores, owner), env)).warnings];
  });
}
