import { isAbsolute, resolve } from "node:path";
import { BroodError, codeOf } from "../failures/errors.js";

/** Stands for a working directory that was deleted, whose path the system no longer tells. */
export const DELETED = "/(deleted directory)";

/** Never throws for one that was deleted, since most calls need none. */
export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return DELETED;
    throw error;
  }
}

/** A path as a caller means it, for a call that needs one. */
export function resolveFrom(cwd: string, path = "."): string {
  if (cwd === DELETED && !isAbsolute(path)) throw directoryDeleted();
  return resolve(cwd, path);
}

export function directoryDeleted(): BroodError {
  return new BroodError("usage", "The current directory has been deleted. Change to one that exists, and try again.");
}
