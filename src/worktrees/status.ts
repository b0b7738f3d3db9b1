// What git says of a checkout's files and its index.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { fields, type Git } from "../system/git.js";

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

export async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  return fields(await git.run(["diff-tree", "-r", "-z", "--name-only", from, to]));
}

/** The paths of a checkout that are staged, changed or untracked. */
export async function uncommitted(git: Git): Promise<string[]> {
  const status = await git.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
  return fields(status).map((line) => line.slice("XY ".length));
}
