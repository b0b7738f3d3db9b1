import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import { removeFolder } from "../system/folders.js";
import { Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";

export type Checkout = { path: string; repository: string; branch?: string };

/** Where git keeps what is a worktree's own. Unlike the worktree's `.git`, no child can point this elsewhere. */
export function gitDirectoryOf({ path, repository }: Checkout): string {
  return join(repository, "worktrees", basename(path));
}

/** Removes a worktree's folder, and git's record of it. */
export async function clearWorktree({ path, repository, branch }: Checkout, env: Environment): Promise<void> {
  await removeFolder(path);
  if (branch) await removeStaleLocks(join(repository, "refs/heads", branch));
  await exclusively(repository, async () => {
    const git = Git.ofRepository(repository, env);
    const { code } = await git.attempt(["worktree", "remove", "--force", "--force", path]);
    // Git has no command that removes a record which it was killed while writing.
    if (code !== 0) await removeFolder(gitDirectoryOf({ path, repository }));
  });
}

/** A git that was killed outright leaves its lock on a file, and has no command that removes one. */
export async function removeStaleLocks(...files: string[]): Promise<void> {
  for (const file of files) if (existsSync(`${file}.lock`)) await rm(`${file}.lock`, { force: true });
}
