import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { fields, Git } from "../../agents/process/git.js";
import type { Environment, Lifecycle } from "../../lifecycle/index.js";
import { sourceOf, type Worktree } from "./worktree.js";

/** What a child has done: the step from the commit `from` to `tree`. */
export interface Work {
  /** Its base, or the later commit of the source that it has caught up with. */
  from: string;
  /** Its last commit. */
  head: string;
  /** Its files as they are, committed or not, less what it was furnished with. */
  tree: string;
  /** Why that cannot be merged as it stands. */
  obstacle?: string;
}

/** Nothing, if it is known to be unchanged. Throws if git cannot tell. The child's index and files are not touched. */
export async function workIn(life: Lifecycle, worktree: Worktree, env: Environment): Promise<Work | undefined> {
  const { stage, base, path, branch, repository } = worktree;
  if (!stage || !base) return undefined;
  const present = stage === "ready" && existsSync(path);
  const git = present ? Git.atTop(path, env) : Git.ofRepository(repository, env);
  const head = present ? await git.run(["rev-parse", "HEAD"]) : await git.commitAt(`refs/heads/${branch}`);
  if (!head) return undefined;
  const tip = present ? await git.commitAt(`refs/heads/${branch}`) : head;
  if (
    tip &&
    tip !== base &&
    tip !== head &&
    (await git.ask(["merge-base", "--is-ancestor", tip, head])) === undefined
  ) {
    const obstacle = `its worktree has left the branch ${branch}, which has commits of its own; bring those in by hand`;
    return { from: base, head: tip, tree: await git.run(["rev-parse", `${tip}^{tree}`]), obstacle };
  }
  const status = present ? await statusOf(git) : [];
  if (head === base && status.length === 0) return undefined;

  const tree = present ? await snapshot(worktree, git) : await git.run(["rev-parse", `${head}^{tree}`]);
  const from = head === base ? base : await lastShared(Git.in(sourceOf(life, worktree), env), base, head);
  const changes = await git.run(["diff-tree", "-r", "-z", from, tree]);
  const obstacle = obstacleIn(status, changes);
  return head === from && changes === "" && !obstacle ? undefined : { from, head, tree, obstacle };
}

/** Stores a worktree's files as a git tree, through an index of its own. */
export async function snapshot({ furnished }: Worktree, git: Git): Promise<string> {
  const own = await git.run(["rev-parse", "--absolute-git-dir"]);
  const scratch = await mkdtemp(join(own, "brood-"));
  try {
    // By the index's own time, git knows to look into a file that was written in the same instant.
    await cp(join(own, "index"), join(scratch, "index"), { preserveTimestamps: true });
    const staging = git.with({ GIT_INDEX_FILE: join(scratch, "index") });
    await staging.run(["add", "--all"]);
    const whole = await staging.run(["write-tree"]);
    if (!furnished) return whole;
    await staging.run(["update-index", "-z", "--index-info"], await unfurnishing(git, furnished, whole));
    return await staging.run(["write-tree"]);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The paths of a checkout that are staged, changed or untracked. */
export async function uncommitted(git: Git): Promise<string[]> {
  const status = await git.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
  return fields(status).map((line) => line.slice("XY ".length));
}

export async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  return fields(await git.run(["diff-tree", "-r", "-z", "--name-only", from, to]));
}

export async function statusOf(git: Git): Promise<string[]> {
  const everything = ["--untracked-files=normal", "--ignore-submodules=none"];
  return fields(await git.run(["status", "--porcelain=v2", "-z", "--no-renames", ...everything]));
}

/** Index entries that take back each furnishing that the child has left as it was. A mode of 0 removes a file. */
async function unfurnishing(git: Git, furnished: string, tree: string): Promise<string> {
  const touched = new Set(await changedPaths(git, furnished, tree));
  const changes = await git.run(["diff-tree", "-r", "-z", `${furnished}^`, furnished]);
  return [...changes.matchAll(/:(\d+) \d+ (\w+) \w+ \w\0([^\0]+)\0/g)]
    .filter(([, , , path = ""]) => !touched.has(path))
    .map(([, mode, object, path]) => `${mode} ${object}\t${path}\0`)
    .join("");
}

async function lastShared(source: Git, base: string, head: string): Promise<string> {
  const shared = await source.ask(["merge-base", "HEAD", head]);
  return shared && (await source.ask(["merge-base", "--is-ancestor", base, shared])) !== undefined ? shared : base;
}

/** A tree holds only a pointer to a repository within it, so work in there would go with the worktree. */
function obstacleIn(status: string[], changes: string): string | undefined {
  if (status.some((line) => line.startsWith("u "))) return "its worktree has an unresolved conflict";
  const nested = status.some((line) => /^1 .. S.(M.|.U)/.test(line)) || /(^|\0):\d+ 160000 /.test(changes);
  return nested ? "it has changed a submodule or a repository inside its worktree; bring that in by hand" : undefined;
}
