import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Environment, Lifecycle } from "../lifecycle/index.js";
import { Git, OWN_IDENTITY } from "../system/git.js";
import { rereadWorktree, updateWorktree, type Worktree } from "./worktree.js";

/**
 * Brings a worktree up to a later `base`, with `tree` as its uncommitted files, but for those that are `kept` as they
 * are. The child's own commits stay in its history. Ignored files are not touched. The caller holds its lock.
 */
export async function catchUp(
  life: Lifecycle,
  worktree: Worktree,
  work: { from: string; head: string; tree: string },
  { base, tree, kept }: { base: string; tree: string; kept: string[] },
  env: Environment,
): Promise<void> {
  const git = Git.ofRepository(worktree.repository, env).with(OWN_IDENTITY);
  const joining = [
    "commit-tree",
    "--no-gpg-sign",
    "-m",
    "Catch up with the branch",
    "-p",
    work.head,
    "-p",
    base,
    `${base}^{tree}`,
  ];
  const head = work.head === work.from ? base : await git.run(joining);
  await updateWorktree(life, worktree, { base, start: undefined, catchingUp: { before: work.tree, head, tree, kept } });
  await finishCatchingUp(life, rereadWorktree(life, worktree), env);
}

/** It may be done again after a crash at any point. */
export async function finishCatchingUp(life: Lifecycle, worktree: Worktree, env: Environment): Promise<void> {
  const { path, repository, branch, catchingUp } = worktree;
  if (!catchingUp) return;
  const git = Git.atTop(path, env);
  const own = await git.run(["rev-parse", "--absolute-git-dir"]);
  const locks = [join(own, "index.lock"), join(own, "HEAD.lock"), join(repository, `refs/heads/${branch}.lock`)];
  for (const lock of locks) await rm(lock, { force: true });
  await git.run(["read-tree", catchingUp.before]);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", catchingUp.tree]);
  if (catchingUp.kept.length > 0) {
    const restore = ["restore", `--source=${catchingUp.before}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.with({ GIT_LITERAL_PATHSPECS: "1" }).run(restore, catchingUp.kept.join("\0"));
  }
  // The reset moves whichever branch HEAD names, and the child may have pointed that at one of the user's.
  await git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await git.run(["reset", "--quiet", "--mixed", catchingUp.head]);
  await updateWorktree(life, worktree, { catchingUp: undefined });
}
