// Making and removing a worktree on disk. Whoever calls these functions holds its lock.

import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";
import { together } from "../system/together.js";
import { type Checkout, clearWorktree, gitDirectoryOf } from "./clear.js";
import { recordIgnored } from "./ignored.js";
import { copyIncluded } from "./included.js";
import { copyKeys } from "./keys.js";
import { requireRepository } from "./relocate.js";
import { overlooked, snapshot } from "./snapshot.js";
import { type Copying, copySubmodules } from "./submodules.js";
import { ownsBranch, saveWorktree, sourceOf, WORKTREES, type Worktree } from "./worktree.js";

type Making = Copying & { setUp(): Promise<void> };

/** Makes a worktree anew, on its branch if that is still there. */
export async function makeWorktree(stores: Stores, worktree: Worktree, making: Making): Promise<void> {
  const { env, signal, setUp } = making;
  const { container, path, branch, repository, follows, stage } = worktree;
  requireRepository(worktree);
  const start = await startOf(worktree, making);
  if (!stage && existsSync(path)) throw new Error(`${path} is in the way. Move it elsewhere.`);
  // Git takes a sparse checkout's patterns from the checkout that it runs in.
  const source = sourceOf(stores, worktree);
  const original = Git.in(source, env);
  const isNew = !(await original.tipOf(branch));
  if (!isNew && !ownsBranch(worktree)) throw new Error(`the branch ${branch} exists already. Rename or delete it.`);
  const followed = follows && !stage && !start && (await original.tipOf(follows));
  const base = followed || (worktree.base ?? (await original.run(["rev-parse", "HEAD"])));
  await saveWorktree(stores, worktree, { base, start, stage: "unready", setupCommit: undefined, landed: undefined });
  if (stage) await clearWorktree(worktree, env);
  await mkdir(container, { recursive: true, mode: 0o700 });
  // The home may itself be inside a repository.
  await writeFile(join(container, ".gitignore"), "*\n");

  const onto = isNew ? ["-b", branch, path, start?.head ?? base] : [path, branch];
  await exclusively(repository, async () => {
    signal.throwIfAborted();
    await original.run(["worktree", "add", "--quiet", "--no-checkout", ...onto]);
  });
  const git = Git.atTop(path, env, signal);
  const files = start && (isNew || (await git.commitAt("HEAD")) === start.head) ? start.files : "HEAD";
  const copied = await fillWorktree(worktree, source, files, making);
  // A copy that is only looked at runs nothing, so it has no use for the user's secrets.
  if (worktree.disposable) for (const file of copied.splice(0)) await rm(join(path, file), { force: true });
  await setUp();
  await recordIgnored(worktree, copied, env);
  const setupCommit = await commitSetup(worktree, git, env, files);
  await saveWorktree(stores, worktree, { stage: "ready", setupCommit, unlanded: undefined });
}

/** Puts the files of a commit into a new worktree, with all else that makes it work as its source does. Gives the copies. */
export async function fillWorktree(
  checkout: Checkout,
  source: string,
  commit: string,
  making: Copying,
): Promise<string[]> {
  const { path, repository } = checkout;
  const [original, git] = [Git.in(source, making.env, making.signal), Git.atTop(path, making.env, making.signal)];
  // A filter may need either of these.
  await copyKeys([(await original.directories()).own, repository], gitDirectoryOf(checkout));
  const copied = await copyIncluded(source, path, original);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]);
  await copySubmodules(source, path, making);
  const tracked = new Set(copied.length > 0 ? (await git.index()).map((entry) => entry.path) : []);
  return copied.filter((file) => !tracked.has(file));
}

/**
 * Removes a worktree, whatever is in it. Its branch goes too, unless that has commits beyond `upTo`. After its
 * work has landed, the next one starts from the branch as it is then.
 */
export async function removeWorktree(
  stores: Stores,
  worktree: Worktree,
  env: Environment,
  upTo?: string,
): Promise<void> {
  const { branch, repository, setupCommit, landed } = worktree;
  if (!ownsBranch(worktree)) return;
  await saveWorktree(stores, worktree, { stage: "unready" });
  await clearWorktree(worktree, env);
  if (existsSync(repository)) {
    const git = Git.ofRepository(repository, env);
    await together(`${repository}/refs/heads`, [{ branch, upTo }], (all) => deleteSpent(git, repository, all));
    if (setupCommit) await exclusively(repository, () => git.run(["update-ref", "-d", setupRef(worktree)]));
  }
  const anew = landed && { base: undefined, start: undefined, landed: undefined };
  await saveWorktree(stores, worktree, {
    stage: undefined,
    setupCommit: undefined,
    conflicts: undefined,
    unlanded: undefined,
    ...anew,
  });
  // A later plan is not outranked by a worktree that was never used.
  if (worktree.isAhead) WORKTREES.delete(stores, worktree.owner);
}

/** Deletes each branch that has no commits beyond its `upTo`. Git looks through all worktrees first, so one command takes all. */
async function deleteSpent(git: Git, repository: string, branches: { branch: string; upTo?: string }[]): Promise<void> {
  const tips = await git.objectsNamed(branches.map(({ branch }) => `refs/heads/${branch}`));
  const spent: string[] = [];
  for (const [at, { branch, upTo }] of branches.entries())
    if (!upTo || tips[at] === upTo || (await git.isAncestor(`refs/heads/${branch}`, upTo))) spent.push(branch);
  if (spent.length > 0) await exclusively(repository, () => git.ask(["branch", "--quiet", "-D", ...spent]));
}

/** The work that a worktree starts with, unless that has landed since. No ref holds that, so git collects it in time. */
async function startOf({ base, start, repository }: Worktree, { env, warn }: Making): Promise<Worktree["start"]> {
  if (!base || !start) return undefined;
  if (await Git.ofRepository(repository, env).commitAt(start.files)) return start;
  warn("Git no longer has the work that this child started from, so its worktree was made without that.");
  return undefined;
}

/** Commits what was copied in or made by the setup, if git sees any. A ref keeps that from git's garbage collection. */
async function commitSetup(worktree: Worktree, git: Git, env: Environment, files: string): Promise<string | undefined> {
  const [status, index] = await Promise.all([git.status(), git.index()]);
  if (!status.isDirty && overlooked(worktree.path, index).length === 0) return undefined;
  const commit = await snapshot(worktree.path, git, { index, use: (tree) => git.scratchCommit(tree, files) });
  await Git.ofRepository(worktree.repository, env).run(["update-ref", setupRef(worktree), commit]);
  return commit;
}

function setupRef({ owner }: Worktree): string {
  return `refs/brood-setup/${owner}`;
}
