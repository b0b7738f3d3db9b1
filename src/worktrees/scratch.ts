import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git, gitSandboxes } from "../system/git.js";
import type { Confine } from "../system/launch.js";
import { exclusively } from "../system/mutex.js";
import { fillWorktree } from "./checkout.js";
import { type Checkout, clearWorktree } from "./clear.js";
import type { Worktree } from "./worktree.js";

/** These may call a script of the commit through a filter, or obey what a command has left in the worktree. */
const CONFINED = ["read-tree", "write-tree", "checkout-index", "add", "reset"];

/** Gives `use` a worktree of that commit which is no child's and on no branch, and removes it afterwards. */
export async function withScratchWorktree<Value>(
  stores: Stores,
  { container, source, repository }: Pick<Worktree, "container" | "source" | "repository">,
  commit: string,
  { env, signal, confineIn }: { env: Environment; signal: AbortSignal; confineIn(path: string): Confine | undefined },
  use: (path: string) => Promise<Value>,
): Promise<Value> {
  const path = join(container, `scratch-${randomUUID().slice(0, 8)}`);
  // It is stored before it is made, so that a restart can remove it.
  stores.database.write("INSERT INTO scratch_worktrees VALUES (?, ?)", path, repository);
  await stores.database.saved();
  const sandbox = (cwd: string, command: string): Confine | undefined =>
    cwd === path && CONFINED.includes(command) ? confineIn(path) : undefined;
  gitSandboxes.add(sandbox);
  try {
    await exclusively(repository, () =>
      Git.in(source, env).run(["worktree", "add", "--quiet", "--no-checkout", "--detach", path, commit]),
    );
    await fillWorktree({ path, repository }, source, commit, { env, signal, warn: () => undefined });
    return await use(path);
  } finally {
    gitSandboxes.delete(sandbox);
    // One that cannot be removed stays stored, for the next start.
    await Promise.allSettled([removeScratch(stores, { path, repository }, env)]);
  }
}

/** Removes the scratch worktrees that a supervisor which died has left. One that cannot be removed is tried again at the next start. */
export async function removeLeftScratch(stores: Stores): Promise<void> {
  const left = stores.database.all<Checkout>("SELECT path, repository FROM scratch_worktrees");
  await Promise.allSettled(left.map((scratch) => removeScratch(stores, scratch, process.env)));
}

async function removeScratch({ database }: Stores, scratch: Checkout, env: Environment): Promise<void> {
  await clearWorktree(scratch, env);
  database.write("DELETE FROM scratch_worktrees WHERE path = ?", scratch.path);
}
