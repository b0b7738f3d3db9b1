import { randomUUID } from "node:crypto";
import type { Environment } from "../lifecycle/index.js";
import type { Git } from "./git.js";

export interface Commit {
  id: string;
  parents: string[];
  message: string;
  /** The variables that give another commit the same author and date. */
  author: Environment;
  /** When it was written, and when it was committed, in seconds. */
  writtenAt: number;
  committedAt: number;
  /** What it changed in its first parent. A binary file has no lines. */
  files: { path: string; added: number; removed: number }[];
}

const FIELDS = ["%H", "%P", "%an", "%ae", "%ad", "%ct", "%B"];
const PLAIN = ["--no-show-signature", "--no-notes", "--no-mailmap", "--no-relative", "--no-renames", "--no-textconv"];

/** The commits in a range along its first parents, oldest first. A commit that git lacks excludes nothing. */
export function commitsIn(git: Git, range: string[]): Promise<Commit[]> {
  return readLog(git, ["--first-parent", "--reverse"], range);
}

/** Those of these commits that git still has, in the same order. */
export async function commitsNamed(git: Git, ids: string[]): Promise<Commit[]> {
  return ids.length > 0 ? readLog(git, ["--no-walk=unsorted"], ids) : [];
}

async function readLog(git: Git, flags: string[], revisions: string[]): Promise<Commit[]> {
  const divider = randomUUID();
  const format = [`--format=${divider}${FIELDS.join("%x00")}%x00`, "--date=raw", "--encoding=UTF-8"];
  const files = ["--numstat", "-z", "--diff-merges=first-parent", "--ignore-submodules=none"];
  const log = await git.run(
    ["log", ...flags, ...format, ...files, ...PLAIN, "--ignore-missing", "--stdin"],
    `${revisions.join("\n")}\n`,
  );
  return log.split(divider).slice(1).map(commitFrom);
}

function commitFrom(record: string): Commit {
  const [id = "", parents = "", name, email, date = "", committed, message = "", ...rest] = record.split("\0");
  const files = rest.flatMap((line) => {
    const [, added, removed, path] = /^\n?(\d+|-)\t(\d+|-)\t(.+)$/s.exec(line) ?? [];
    return path ? { path, added: Number(added) || 0, removed: Number(removed) || 0 } : [];
  });
  return {
    id,
    parents: parents.split(" ").filter(Boolean),
    message,
    author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` },
    writtenAt: Number.parseInt(date, 10),
    committedAt: Number(committed),
    files,
  };
}
