import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fields } from "../system/git.js";
import { gitDirectoryOf, settingsOf } from "./git-files.js";
import type { IndexEntry, Status } from "./status.js";
import type { Worktree } from "./worktree.js";

/** Reading blocks, so it is left to git beyond these. */
const MOST_FILES = 1000;
const MOST_BYTES = 8_000_000;
/** Of `status --porcelain=v2`: a file that is changed, or untracked. */
const ENTRY = /^(?:1(?: \S+){7}|\?) (.+)$/s;

/**
 * A digest that changes whenever a worktree's work does: of its commit, its index, and each file that differs from
 * that. It takes in their content, since a file's times miss a write in the same instant. Nothing, if it cannot tell.
 */
export function sealOf(worktree: Worktree, status: Status): string | undefined {
  const { path, repository, branch, base, furnished, start } = worktree;
  if (status.branch !== branch || status.entries.length > MOST_FILES) return undefined;
  const own = gitDirectoryOf(path);
  const files = [join(own, "index")];
  for (const entry of status.entries) {
    const name = ENTRY.exec(entry)?.[1];
    // A name that is not UTF-8 would look like a file that has been deleted.
    if (!name || name.includes("\uFFFD")) return undefined;
    files.push(join(path, name));
  }
  const settings = settingsOf(repository);
  const digest = createHash("sha256").update(
    JSON.stringify([base, furnished, start, status.head, status.entries, settings]),
  );
  let bytes = 0;
  try {
    for (const file of files) {
      const stats = lstatSync(file, { throwIfNoEntry: false });
      bytes += stats?.size ?? 0;
      if ((stats && !stats.isFile()) || bytes > MOST_BYTES) return undefined;
      digest.update(`\0${stats?.mode} ${stats?.size} ${stats?.ctimeMs}\0`).update(stats ? readFileSync(file) : "");
    }
  } catch {
    // Git reads it next, and says what is wrong if anything is.
    return undefined;
  }
  return digest.digest("hex");
}

/**
 * Whether a seal of this status covers these raw `changes`. It does not look into submodules, at files that git was
 * told to overlook, or at one that was first written after the status was taken.
 */
export function isSealed({ entries }: Status, index: IndexEntry[], changes: string): boolean {
  const names = new Set(entries.map((entry) => ENTRY.exec(entry)?.[1]));
  const paths = fields(changes).filter((_, at) => at % 2 === 1);
  return index.every(({ tag, link }) => tag === "H" && !link) && paths.every((path) => names.has(path));
}
