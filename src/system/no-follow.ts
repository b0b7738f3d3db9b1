// Reading a file that a child could have replaced: never through a link, and without waiting on a pipe.
import { closeSync, constants, lstatSync, openSync, readFileSync, type Stats } from "node:fs";
import { codeOf } from "../lifecycle/index.js";

export const NO_FOLLOW = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Gives nothing if no ordinary file is there. */
export function readIfFile(file: string): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, NO_FOLLOW);
    return readFileSync(descriptor, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** What stands at a path, if anything does. */
export function entryAt(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}
