import { randomUUID } from "node:crypto";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Git } from "../system/git.js";
import { gitDirectoryOf, NO_LINK } from "./git-files.js";
import { changedPaths, type IndexEntry, overlooked } from "./status.js";

/**
 * Stores a checkout's files as a git tree, less what its setup added in the commit `furnished`. That takes an index of
 * its own, which is made in `folder`, or else beside the real one.
 */
export async function snapshot(
  top: string,
  git: Git,
  index: IndexEntry[],
  furnished?: string,
  folder?: string,
): Promise<string> {
  const own = gitDirectoryOf(top);
  const scratch = join(folder ?? own, `brood-${randomUUID()}`);
  try {
    await copyIndex(join(own, "index"), scratch);
    const staging = git.with({ GIT_INDEX_FILE: scratch });
    const hidden = overlooked(top, index).join("\0");
    for (const flag of hidden ? ["--no-assume-unchanged", "--no-skip-worktree"] : []) {
      await staging.run(["update-index", flag, "-z", "--stdin"], hidden);
    }
    await staging.run(["add", "--all", "--sparse"]);
    const whole = await staging.run(["write-tree"]);
    if (!furnished) return whole;
    await staging.run(["update-index", "-z", "--index-info"], await unfurnishing(git, furnished, whole));
    return await staging.run(["write-tree"]);
  } finally {
    for (const file of [scratch, `${scratch}.lock`]) await rm(file, { force: true });
  }
}

/** Through no link at either end, since a child may be writing that folder meanwhile. */
async function copyIndex(from: string, to: string): Promise<void> {
  const source = await open(from, NO_LINK);
  const [stats, bytes] = await Promise.all([source.stat(), source.readFile()]).finally(() => source.close());
  const copy = await open(to, "wx");
  try {
    await copy.writeFile(bytes);
    // By the index's own time, git knows to look into a file that was written in the same instant.
    await copy.utimes(stats.atime, stats.mtime);
  } finally {
    await copy.close();
  }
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
