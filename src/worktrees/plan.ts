import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Call, SpawnRequest } from "../features/feature.js";
import { BroodError, type Environment, type Lifecycle, someOf } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { uncommitted } from "./status.js";
import { type StoredWorktree, worktreeAround, worktreeOf } from "./worktree.js";

/** Settles what a new child's worktree will be made from, or refuses. Nothing is made yet. */
export function planWorktree(home: string, cwd: string, env: Environment): StoredWorktree {
  const places = ["--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"];
  const { code, stdout, stderr } = Git.in(cwd, env).glance(["rev-parse", ...places, "--quiet", "--verify", "HEAD"]);
  if (code !== 0 && code !== 1) {
    const cause = stderr.includes("not a git repository")
      ? `${cwd} is not in one. Start it in a repository, or without a worktree.`
      : `git cannot use ${cwd}: ${stderr.trim()}`;
    throw new BroodError("usage", `A worktree needs a git repository, and ${cause}`);
  }
  const [source = "", repository = "", folder = "", base] = stdout.split("\n");
  if (!base) throw new BroodError("usage", `A worktree starts from a commit, and ${source} has no commit yet.`);
  return { shelf: join(realpathSync.native(home), "worktrees"), repository, source, folder, base };
}

/** A note on the changes that a worktree made from here will not have. Where git fails, `planWorktree` says why. */
export async function leftBehind(cwd: string, env: Environment): Promise<string[]> {
  const left = await uncommitted(Git.in(cwd, env)).catch(() => []);
  return left.length > 0
    ? [`A worktree starts from the last commit, without what is uncommitted: ${someOf(left, 3)}.`]
    : [];
}

/** Where the parent that a request names works, if that is in a worktree and neither the request nor its caller is. */
export function placeOfParent(life: Lifecycle, call: Call, { parent, cwd }: SpawnRequest): string | undefined {
  if (parent === undefined || cwd !== undefined) return undefined;
  const row = call.find(parent);
  const own = worktreeOf(row);
  const place = own ? resolve(own.path, own.folder) : row.spec.cwd;
  const owner = worktreeAround(life, place)?.owner;
  return owner && owner !== worktreeAround(life, call.cwd)?.owner ? place : undefined;
}

export function isInRepository(cwd: string, env: Environment): boolean {
  return !Git.in(cwd, env).glance(["rev-parse", "--git-dir"]).stderr.includes("not a git repository");
}

export function requireBranchName(name: string, env: Environment): void {
  const isValid =
    !/^-|^HEAD$|^@$|\0/.test(name) && Git.in("/", env).glance(["check-ref-format", `refs/heads/${name}`]).code === 0;
  if (!isValid)
    throw new BroodError(
      "usage",
      `Git takes no branch named ${JSON.stringify(name)}. Give a name such as night or fix/parser.`,
    );
}
