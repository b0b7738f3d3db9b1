import { realpathSync } from "node:fs";
import { join } from "node:path";
import { BroodError, type Environment, someOf } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { changeIn } from "./change.js";
import type { WorktreePlan } from "./worktree.js";
import { type Worktree, worktreeAround } from "./worktree.js";

/** Settles what a new child's worktree will be made from, or refuses. Nothing is made yet. */
export async function planWorktree(home: string, cwd: string, env: Environment): Promise<WorktreePlan> {
  const git = Git.in(cwd, env);
  const places = ["--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"];
  const { code, stdout, stderr } = await git.attempt(["rev-parse", ...places, "--quiet", "--verify", "HEAD"]);
  if (code !== 0 && code !== 1) {
    const cause = stderr.includes("not a git repository")
      ? `${cwd} is not in one. Start it in a repository, or without a worktree.`
      : `git cannot use ${cwd}: ${stderr.trim()}`;
    throw new BroodError("usage", `A worktree needs a git repository, and ${cause}`);
  }
  const [source = "", repository = "", folder = "", base] = stdout.split("\n");
  if (!base) throw new BroodError("usage", `A worktree starts from a commit, and ${source} has no commit yet.`);
  const container = join(realpathSync.native(home), "worktrees");
  return { container, repository, source, folder, base, beganOn: await git.currentBranch() };
}

/** A note on the changes that a worktree made from here will not have. Where git fails, `planWorktree` says why. */
export async function leftBehind(cwd: string, env: Environment): Promise<string[]> {
  const uncommitted = await Git.in(cwd, env)
    .uncommitted()
    .catch(() => []);
  // Settings and definitions are read from the user's own checkout, so they hold without a commit.
  const left = uncommitted.filter((path) => !/(?:^|\/)\.brood\/(?:config\.json$|agents\/)/.test(path));
  if (left.length === 0) return [];
  return [`A worktree starts from the last commit, without what is uncommitted: ${someOf(left, 3)}.`];
}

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
