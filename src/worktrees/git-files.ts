// What can be read from git's own files, where starting git would cost far more. If a repository keeps a thing in
// another form, these know nothing of it, and the caller asks git.
import { closeSync, constants, existsSync, openSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf } from "../lifecycle/index.js";

/** Opens a file that a child could have replaced: never through a link, and without waiting on a pipe. */
export const NO_LINK = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** A checkout's own git directory. */
export function gitDirectoryOf(top: string): string {
  const link = /^gitdir: (.+)/.exec(readIfFile(join(top, ".git")) ?? "")?.[1];
  return resolve(top, link ?? ".git");
}

/** A branch's commit, unless its ref has been packed. */
export function looseTip(repository: string, branch: string): string | undefined {
  return readIfFile(join(repository, "refs/heads", branch))?.trim();
}

export function isLooseObject(repository: string, id: string): boolean {
  return existsSync(join(repository, "objects", id.slice(0, 2), id.slice(2)));
}

/** The repository's own settings that bear on how git stores a file. */
export function settingsOf(repository: string): (string | undefined)[] {
  return ["config", "info/attributes"].map((name) => readIfFile(join(repository, name)));
}

/** Nothing, if no file is there. */
export function readIfFile(file: string): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, NO_LINK);
    return readFileSync(descriptor, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
