// What becomes of a child whose own record is lost, until it is pruned.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { START_ANEW } from "../../failures/failure.js";
import type { ChildRow, Environment, Lifecycle, Run } from "../../lifecycle/index.js";
import { addressOf, decide, enter, fail, unread } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import type { Worktree } from "../../worktrees/index.js";

type Stray = Pick<Worktree, "owner" | "path" | "branch">;

/** Nobody knows any more where it works or what it may do, so it never runs again. */
export function failIfDamaged(life: Lifecycle, run: Run): void {
  const { id, damaged } = life.child(run.child.id);
  if (!damaged) return;
  // What has not entered its transcript would wake it again.
  enter(life, run, unread(life.store, addressOf(id)));
  const message = `The record of ${id} is damaged in the store, so it cannot go on.`;
  if (run.row.outcome) run.warn(message);
  else decide(life, run, { state: "failed", error: fail("unknown", message, START_ANEW) });
}

/** Its worktree, if it has one. With its base forgotten, all that is in it counts as unmerged. */
export function strayWorktree(home: string, { id, damaged }: ChildRow): Stray | undefined {
  const path = join(home, "worktrees", id);
  return damaged && existsSync(path) ? { owner: id, path, branch: `brood/${id}` } : undefined;
}

/** With its branch, if its repository can still be found. */
export async function removeStrayWorktree({ path, branch }: Stray, env: Environment): Promise<void> {
  const found = await Git.atTop(path, env).attempt(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  if (found.code !== 0) return;
  const git = Git.in(found.stdout.replace(/\n$/, ""), env);
  await git.attempt(["worktree", "remove", "--force", "--force", path]);
  await git.ask(["branch", "--quiet", "-D", branch]);
}
