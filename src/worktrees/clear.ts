import { rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { codeOf, type Environment } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { runGuarded } from "../system/guard.js";
import { exclusively } from "../system/mutex.js";
import { forgetWork } from "./changes.js";
import { gitDirectoryOf, readIfFile } from "./git-files.js";
import type { Worktree } from "./worktree.js";

const ALL = { recursive: true, force: true, maxRetries: 3 };
const TIME_LIMIT = 60_000;

/** By repository: the branches that wait for its lock, to be deleted by one git. */
const branchesToDelete = new Map<string, { branches: string[]; deleted: Promise<unknown> }>();

/** The folders that are given up in this turn of the event loop, to be removed by one `rm`. */
let foldersToRemove: { paths: string[]; removed: Promise<unknown> } | undefined;

/** Removes a worktree's folder, and git's record of it. */
export async function clearWorktree(
  { path, repository, branch }: Pick<Worktree, "path" | "repository"> & { branch?: string },
  env: Environment,
): Promise<void> {
  forgetWork(path);
  const own = gitDirectoryOf(path);
  // A child can rewrite its .git, so it is believed only if the record names this worktree in turn.
  const isOwn = dirname(own) === join(repository, "worktrees") && readIfFile(join(own, "gitdir")) === `${path}/.git\n`;
  await removeFolder(path, env);
  // A git that was killed outright leaves its lock.
  if (branch) await rm(join(repository, "refs/heads", `${branch}.lock`), { force: true });
  await exclusively(repository, async () => {
    if (isOwn) await removeRecord(own);
    // Git refuses if it never knew of this worktree or has forgotten it, which is as good.
    else await Git.ofRepository(repository, env).attempt(["worktree", "remove", "--force", "--force", path]);
  });
}

/** Git keeps one that is checked out somewhere, and goes on to the rest. */
export async function deleteBranch({ repository, branch }: Worktree, env: Environment): Promise<void> {
  const waiting = branchesToDelete.get(repository);
  const branches = waiting?.branches ?? [];
  branches.push(branch);
  const deleted =
    waiting?.deleted ??
    exclusively(repository, () => {
      branchesToDelete.delete(repository);
      return Git.ofRepository(repository, env).ask(["branch", "--quiet", "-D", ...branches]);
    });
  branchesToDelete.set(repository, { branches, deleted });
  await deleted;
}

/** The system's `rm` takes half the time of Node's. Where it fails, Node's tries again and says why. */
async function removeFolder(path: string, env: Environment): Promise<void> {
  const paths = foldersToRemove?.paths ?? [];
  paths.push(path);
  foldersToRemove ??= {
    paths,
    removed: setImmediate().then(() => {
      foldersToRemove = undefined;
      return runGuarded({ command: ["rm", "-rf", "--", ...paths], cwd: "/", env }, "", AbortSignal.timeout(TIME_LIMIT));
    }),
  };
  await Promise.allSettled([foldersToRemove.removed]);
  await rm(path, ALL);
}

/** As git does, it removes the folder of records with the last one. */
async function removeRecord(own: string): Promise<void> {
  await rm(own, ALL);
  await rmdir(dirname(own)).catch((error: unknown) => {
    if (!["ENOTEMPTY", "EEXIST", "ENOENT"].includes(codeOf(error) ?? "")) throw error;
  });
}
