import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";

export type Checkout = { path: string; repository: string; branch?: string };

const WHOLE = { recursive: true, force: true, maxRetries: 3 };

/** Removes a worktree's folder, and git's record of it. */
export async function clearWorktree({ path, repository, branch }: Checkout, env: Environment): Promise<void> {
  await rm(path, WHOLE);
  if (branch) await removeStaleLocks(join(repository, "refs/heads", branch));
  await exclusively(repository, async () => {
    const git = Git.ofRepository(repository, env);
    const { code } = await git.attempt(["worktree", "remove", "--force", "--force", path]);
    // Git has no command that removes a record which it was killed while writing.
    if (code !== 0) await rm(join(repository, "worktrees", basename(path)), WHOLE);
  });
}

/** A git that was killed outright leaves its lock on a file, and has no command that removes one. */
export async function removeStaleLocks(...files: string[]): Promise<void> {
  for (const file of files) if (existsSync(`${file}.lock`)) await rm(`${file}.lock`, { force: true });
}
