// What can be read from git's own files, where starting git would cost far more. If a repository keeps a thing in
// another form, these know nothing of it, and the caller asks git.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf } from "../../lifecycle/index.js";

/** A checkout's own git directory. */
export function gitDirectoryOf(top: string): string {
  const link = /^gitdir: (.+)/.exec(textOf(join(top, ".git")) ?? "")?.[1];
  return resolve(top, link ?? ".git");
}

/** A branch's commit, unless its ref has been packed. */
export function looseTip(repository: string, branch: string): string | undefined {
  return textOf(join(repository, "refs/heads", branch))?.trim();
}

export function isLooseObject(repository: string, id: string): boolean {
  return existsSync(join(repository, "objects", id.slice(0, 2), id.slice(2)));
}

/** Nothing, if no file is there. */
export function textOf(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}
