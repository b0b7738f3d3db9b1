import { randomUUID } from "node:crypto";
import { lstatSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import { fields, type Git } from "../../agents/process/git.js";
import { gitDirectoryOf, NO_LINK } from "./git-files.js";

/**
 * Stores a checkout's files as a git tree, less what it was `furnished` with. That takes an index of its own, which is
 * made in `folder`, or else beside the real one.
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

export interface IndexEntry {
  /** `S` for skip-worktree, and in lower case for assume-unchanged. */
  tag: string;
  /** The commit, if it is a submodule. */
  link?: string;
  path: string;
}

export async function indexOf(git: Git): Promise<IndexEntry[]> {
  return fields(await git.run(["ls-files", "-z", "-v", "--stage"])).map((line) => {
    const [tag = "", mode, object] = line.split(" ", 3);
    return { tag, link: mode === "160000" ? object : undefined, path: line.slice(line.indexOf("\t") + 1) };
  });
}

/** The files that git was told not to look at. One that a sparse checkout leaves out has not been deleted. */
export function overlooked(top: string, index: IndexEntry[]): string[] {
  const isThere = (path: string): boolean => lstatSync(join(top, path), { throwIfNoEntry: false }) !== undefined;
  return index.filter(({ tag, path }) => tag === "h" || (/s/i.test(tag) && isThere(path))).map(({ path }) => path);
}

export interface Status {
  /** Its commit, unless its branch has none yet. */
  head?: string;
  branch?: string;
  /** A line of `status --porcelain=v2` for each path that is staged, changed or untracked. */
  entries: string[];
  /** Whether it has files that git ignores. */
  hasIgnored?: boolean;
}

export async function statusOf(git: Git): Promise<Status> {
  const everything = ["--branch", "--no-ahead-behind", "--untracked-files=all", "--ignore-submodules=none"];
  const lines = fields(
    await git.run(["status", "--porcelain=v2", "-z", "--no-renames", "--ignored=matching", ...everything]),
  );
  const header = (pattern: RegExp): string | undefined => lines.find((line) => pattern.test(line))?.split(" ")[2];
  return {
    head: header(/^# branch\.oid \w/),
    branch: header(/^# branch\.head /),
    entries: lines.filter((line) => !/^[#!] /.test(line)),
    hasIgnored: lines.some((line) => line.startsWith("! ")),
  };
}

export async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  return fields(await git.run(["diff-tree", "-r", "-z", "--name-only", from, to]));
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
