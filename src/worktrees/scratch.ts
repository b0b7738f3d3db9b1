import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Core } from "../features/feature.js";
import type { Environment } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";
import { fillWorktree } from "./checkout.js";
import { clearWorktree } from "./clear.js";
import type { Worktree } from "./worktree.js";

/** Each is stored before it is made, so that a restart can remove it. */
export const SCRATCH_WORKTREES = "CREATE TABLE scratch_worktrees (path TEXT PRIMARY KEY, repository TEXT NOT NULL)";

/** Gives `use` a worktree of that commit which is no child's and on no branch, and removes it afterwards. */
export async function withScratchWorktree<Value>(
  core: Core,
  { shelf, source, repository }: Pick<Worktree, "shelf" | "source" | "repository">,
  commit: string,
  { env, signal }: { env: Environment; signal: AbortSignal },
  use: (path: string) => Promise<Value>,
): Promise<Value> {
  const path = join(shelf, `scratch-${randomUUID().slice(0, 8)}`);
  core.database.write("INSERT INTO scratch_worktrees VALUES (?, ?)", path, repository);
  await core.database.saved();
  try {
    await exclusively(repository, () =>
      Git.in(source, env).run(["worktree", "add", "--quiet", "--no-checkout", "--detach", path, commit]),
    );
    await fillWorktree({ source, path, repository }, commit, { env, signal, warn: () => undefined });
    return await use(path);
  } finally {
    // One that cannot be removed stays stored, for the next start.
    await Promise.allSettled([removeScratch(core, { path, repository }, env)]);
  }
}

/** Those that a supervisor which died has left. One that cannot be removed is tried again at the next start. */
export async function removeLeftScratch(core: Core): Promise<void> {
  const left = core.database.all<Pick<Worktree, "path" | "repository">>(
    "SELECT path, repository FROM scratch_worktrees",
  );
  await Promise.allSettled(left.map((scratch) => removeScratch(core, scratch, process.env)));
}

async function removeScratch(
  { database }: Core,
  scratch: Pick<Worktree, "path" | "repository">,
  env: Environment,
): Promise<void> {
  await clearWorktree(scratch, env);
  // Git cannot remove one that it was killed while adding.
  await rm(join(scratch.repository, "worktrees", basename(scratch.path)), { recursive: true, force: true });
  database.write("DELETE FROM scratch_worktrees WHERE path = ?", scratch.path);
}
