import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { type Edit, Git } from "../system/git.js";
import { snapshot } from "./snapshot.js";
import { saveWorktree, type Worktree } from "./worktree.js";

/** Edits that were taken back, and a commit that still has them for as long as git keeps what no branch holds. */
export interface Restored {
  edits: Edit[];
  commit: string;
}

/** Takes back what has been written in a worktree since `restoreTo`, if anything has. The caller holds its lock. */
export async function restoreFiles(
  stores: Stores,
  worktree: Worktree,
  env: Environment,
): Promise<Restored | undefined> {
  const { path, restoreTo, stage } = worktree;
  if (!restoreTo) return undefined;
  const use = async (now: string, staging: Git): Promise<Restored | undefined> => {
    if (now === restoreTo) return undefined;
    const edits = await staging.edits(restoreTo, now);
    const commit = await staging.scratchCommit(now, await staging.scratchCommit(restoreTo));
    await staging.restore(restoreTo, await staging.changedPaths(restoreTo, now));
    return { edits, commit };
  };
  try {
    return stage === "ready" ? await snapshot(path, Git.atTop(path, env), { use }) : undefined;
  } finally {
    await saveWorktree(stores, worktree, { restoreTo: undefined });
  }
}
