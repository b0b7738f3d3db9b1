// A worktree on disk. Whoever calls these holds its lock.
import { constants, existsSync } from "node:fs";
import { cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment, Lifecycle } from "../lifecycle/index.js";
import { fields, Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";
import { clearWorktree, deleteBranch } from "./clear.js";
import { gitDirectoryOf, looseTip } from "./git-files.js";
import { recordIgnored } from "./ignored.js";
import { copyKeys } from "./keys.js";
import { requireRepository } from "./relocate.js";
import { snapshot } from "./snapshot.js";
import { indexOf, overlooked, statusOf } from "./status.js";
import { copySubmodules } from "./submodules.js";
import { ownsBranch, sourceOf, updateWorktree, type Worktree } from "./worktree.js";

interface Making {
  env: Environment;
  signal: AbortSignal;
  setUp(): Promise<void>;
  warn(warning: string): void;
}

/** Makes it anew, on its branch if that is still there. */
export async function makeWorktree(life: Lifecycle, worktree: Worktree, making: Making): Promise<void> {
  const { env, signal, setUp } = making;
  const { shelf, path, branch, repository } = worktree;
  requireRepository(worktree);
  const start = await startOf(worktree, making);
  if (!worktree.stage && existsSync(path)) throw new Error(`${path} is in the way. Move it elsewhere.`);
  const source = sourceOf(life, worktree);
  if (!ownsBranch(worktree) && (await Git.in(source, env).commitAt(`refs/heads/${branch}`)))
    throw new Error(`the branch ${branch} exists already. Rename or delete it.`);
  const followed =
    worktree.follows &&
    !worktree.stage &&
    !start &&
    (await Git.in(source, env).commitAt(`refs/heads/${worktree.follows}`));
  const base = followed || (worktree.base ?? (await Git.in(source, env).run(["rev-parse", "HEAD"])));
  await updateWorktree(life, worktree, { base, start, stage: "unready", furnished: undefined });
  if (worktree.stage) await clearWorktree(worktree, env);
  await mkdir(shelf, { recursive: true, mode: 0o700 });
  // The home may itself be inside a repository.
  await writeFile(join(shelf, ".gitignore"), "*\n");

  // Git takes a sparse checkout's patterns from the checkout that it runs in.
  const original = Git.in(source, env, signal);
  const isNew = !(await original.commitAt(`refs/heads/${branch}`));
  const onto = isNew ? ["-b", branch, path, start?.head ?? base] : [path, branch];
  await exclusively(repository, async () => {
    signal.throwIfAborted();
    await Git.in(source, env).run(["worktree", "add", "--quiet", "--no-checkout", ...onto]);
  });
  const git = Git.atTop(path, env, signal);
  const files = start && (isNew || (await git.commitAt("HEAD")) === start.head) ? start.files : "HEAD";
  await fillWorktree({ source, path, repository }, files, making);
  await setUp();
  await recordIgnored(path, env);
  await updateWorktree(life, worktree, {
    stage: "ready",
    furnished: await recordFurnishing(worktree, git, env, files),
  });
}

/** Puts the files of a commit into a new worktree, with all else that makes it work as its source does. */
export async function fillWorktree(
  { source, path, repository }: Pick<Worktree, "source" | "path" | "repository">,
  commit: string,
  making: Omit<Making, "setUp">,
): Promise<void> {
  const [original, git] = [Git.in(source, making.env, making.signal), Git.atTop(path, making.env, making.signal)];
  // A filter may need either of these.
  await copyKeys([gitDirectoryOf(source), repository], gitDirectoryOf(path));
  await copyIncluded(source, path, original);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]);
  await copySubmodules(source, path, making);
}

/**
 * Removes it, whatever is in it. Its branch goes too, unless that has commits beyond `spent`, the last commit that
 * is accounted for.
 */
export async function removeWorktree(
  life: Lifecycle,
  worktree: Worktree,
  env: Environment,
  spent?: string,
): Promise<void> {
  const { branch, repository } = worktree;
  if (!ownsBranch(worktree)) return;
  await updateWorktree(life, worktree, { stage: "unready" });
  await clearWorktree(worktree, env);
  if (existsSync(repository)) {
    const git = Git.ofRepository(repository, env);
    const beyond =
      spent &&
      spent !== looseTip(repository, branch) &&
      (await git.attempt(["merge-base", "--is-ancestor", `refs/heads/${branch}`, spent])).code;
    if (!beyond) await deleteBranch(worktree, env);
    if (worktree.furnished) await exclusively(repository, () => git.run(["update-ref", "-d", furnishingRef(worktree)]));
  }
  await updateWorktree(life, worktree, { stage: undefined, furnished: undefined });
}

/** The work that it starts with, unless it has been merged since. No ref holds that, so git collects it in time. */
async function startOf({ base, start, repository }: Worktree, { env, warn }: Making): Promise<Worktree["start"]> {
  if (!base || !start) return undefined;
  if (await Git.ofRepository(repository, env).commitAt(start.files)) return start;
  warn("Git no longer has the work that this child started from, so its worktree was made without that.");
  return undefined;
}

/** The files that match .worktreeinclude and that git ignores. */
async function copyIncluded(source: string, path: string, git: Git): Promise<void> {
  if (!existsSync(join(source, ".worktreeinclude"))) return;
  const matching = await git.run(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]);
  const ignored = fields(await git.ask(["check-ignore", "-z", "--stdin"], matching));
  // A name that ends in a slash is another repository.
  for (const file of ignored.filter((name) => !name.endsWith("/"))) {
    await cp(join(source, file), join(path, file), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
  }
}

/** The ref keeps the commit from git's garbage collection. */
async function recordFurnishing(
  worktree: Worktree,
  git: Git,
  env: Environment,
  files: string,
): Promise<string | undefined> {
  const [status, index] = await Promise.all([statusOf(git), indexOf(git)]);
  if (status.entries.length === 0 && overlooked(worktree.path, index).length === 0) return undefined;
  const commit = await git.scratchCommit(await snapshot(worktree.path, git, index), files);
  await Git.ofRepository(worktree.repository, env).run(["update-ref", furnishingRef(worktree), commit]);
  return commit;
}

function furnishingRef({ owner }: Worktree): string {
  return `refs/brood-setup/${owner}`;
}
