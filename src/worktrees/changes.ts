import { existsSync } from "node:fs";
import { type Environment, type Lifecycle, someOf } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { finishCatchingUp } from "./catch-up.js";
import { isLooseObject } from "./git-files.js";
import { foldersOf, nestedWork, repositoriesIn, strandedLinks } from "./nested-work.js";
import { requireRepository } from "./relocate.js";
import { isSealed, sealOf } from "./seal.js";
import { snapshot } from "./snapshot.js";
import { stampOf } from "./stamp.js";
import { type IndexEntry, indexOf, overlooked, type Status, statusOf } from "./status.js";
import { sourceOf, type Worktree } from "./worktree.js";

/** What a child has done: the step from the commit `from` to `tree`. */
export interface Work {
  /** Its base, or the later commit of the source that it has caught up with. */
  from: string;
  /** Its last commit. */
  head: string;
  /** Its files as they are, committed or not, less what was copied in or made by the setup. */
  tree: string;
  /** A commit of the files that it had from another child at its start. */
  inherited?: string;
  /** Why that cannot be merged as it stands. */
  obstacle?: string;
}

interface Reading {
  work: Work;
  seal: string;
  /** Absent if it had ignored files. */
  stamp?: string;
  /** Whether such a file is work depends on rules for ignoring, which may be anywhere. Only git can tell. */
  hasUntracked: boolean;
  folders: Set<string>;
}

/** By worktree: its work as it was last read, which holds for as long as its stamp or its seal is the same. */
const lastRead = new Map<string, Reading>();

/** Nothing, if it is known to be unchanged. Throws if git cannot tell. The caller holds its lock. */
export async function workIn(life: Lifecycle, worktree: Worktree, env: Environment): Promise<Work | undefined> {
  const { stage, base, path, repository } = worktree;
  if (!stage || !base) return undefined;
  requireRepository(worktree);
  if (stage !== "ready" || !existsSync(path)) return readWork(life, { ...worktree, base }, env);
  await finishCatchingUp(life, worktree, env);
  // No ref holds the tree, so git may have collected it.
  const known = lastRead.get(path);
  const last = known && isLooseObject(repository, known.work.tree) ? known : undefined;
  // It comes first, so that it covers whatever is written while git looks.
  const before = stampOf(worktree);
  if (before && last?.stamp === before && !last.hasUntracked) return last.work;

  const git = Git.atTop(path, env);
  const status = await statusOf(git);
  const [seal, stamp] = [sealOf(worktree, status), status.hasIgnored ? undefined : before];
  if (last && last.seal === seal && repositoriesIn(path, last.folders).length === 0) {
    last.stamp = stamp;
    return last.work;
  }
  forgetWork(path);
  return readWork(life, { ...worktree, base }, env, { status, seal, stamp, index: await indexOf(git) });
}

/** Whether it surely holds this work, as `workIn` last gave it, and no other file, ignored or not. It starts no git. */
export function holdsOnly(worktree: Worktree, work: Work): boolean {
  const last = lastRead.get(worktree.path);
  return last?.work === work && last.stamp !== undefined && last.stamp === stampOf(worktree);
}

export function forgetWork(path: string): void {
  lastRead.delete(path);
}

/** From its branch alone, unless its folder is `present`. */
async function readWork(
  life: Lifecycle,
  worktree: Worktree & { base: string },
  env: Environment,
  present?: { status: Status; seal?: string; stamp?: string; index: IndexEntry[] },
): Promise<Work | undefined> {
  const { base, path, branch, repository, furnished, start } = worktree;
  const { status = { entries: [] }, seal, stamp, index = [] } = present ?? {};
  const git = present ? Git.atTop(path, env) : Git.ofRepository(repository, env);
  const tip = status.branch === branch ? status.head : await git.commitAt(`refs/heads/${branch}`);
  const head = present ? (status.head ?? (await git.run(["rev-parse", "HEAD"]))) : tip;
  if (!head) return undefined;
  if (
    tip &&
    tip !== base &&
    tip !== head &&
    (await git.ask(["merge-base", "--is-ancestor", tip, head])) === undefined
  ) {
    const obstacle = `its worktree has left the branch ${branch}, which has commits of its own; bring those in by hand`;
    return { from: base, head: tip, tree: await git.run(["rev-parse", `${tip}^{tree}`]), obstacle };
  }
  const nested = await nestedWork(path, index, env);
  const isDirty = status.entries.length > 0 || overlooked(path, index).length > 0;
  if (head === base && !isDirty && nested.length === 0) return undefined;

  const tree = present ? await snapshot(path, git, index, furnished) : await git.run(["rev-parse", `${head}^{tree}`]);
  const from = head === base ? base : await lastShared(Git.in(sourceOf(life, worktree), env), base, head);
  const changes = await git.run(["diff-tree", "-r", "-z", from, tree]);
  const obstacle = obstacleIn(status.entries, [
    ...(await strandedLinks(path, sourceOf(life, worktree), changes, env)),
    ...nested,
  ]);
  if (head === from && changes === "" && !obstacle) return undefined;
  const work = { from, head, tree, inherited: start?.files, obstacle };
  const hasUntracked = status.entries.some((line) => line.startsWith("? "));
  // Where work with commits of its own starts depends on the source too, which no seal covers.
  if (seal && head === base && !obstacle && isSealed(status, index, changes))
    lastRead.set(path, { work, seal, stamp, hasUntracked, folders: foldersOf(index) });
  return work;
}

async function lastShared(source: Git, base: string, head: string): Promise<string> {
  const shared = await source.ask(["merge-base", "HEAD", head]);
  return shared && (await source.ask(["merge-base", "--is-ancestor", base, shared])) !== undefined ? shared : base;
}

/** A tree holds only a pointer to a repository within it, so work in there would go with the worktree. */
function obstacleIn(status: string[], nested: string[]): string | undefined {
  if (status.some((line) => line.startsWith("u "))) return "its worktree has an unresolved conflict";
  const paths = [...new Set(nested)];
  if (paths.length === 0) return undefined;
  return `it has changed a submodule or a repository inside its worktree (${someOf(paths, 5)}); bring that in by hand`;
}
