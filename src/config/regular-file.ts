import { readFileSync, statSync } from "node:fs";
import { codeOf, messageOf } from "../lifecycle/failures/errors.js";

/** The bytes of an ordinary file. A pipe or a device is never opened, since reading it could block the supervisor. */
export function readRegularFile(path: string, mostMegabytes: number): Buffer {
  const stats = statSync(path);
  if (stats.isDirectory()) throw new Error("it is a folder");
  if (!stats.isFile()) throw new Error("it is a device, a pipe or a socket, not a file");
  if (stats.size > mostMegabytes * 2 ** 20) throw new Error(`it is larger than ${mostMegabytes} MB`);
  return readFileSync(path);
}

/** A file that the user named for a child. `refuse` makes the error from why it cannot be read. */
export function readNamedFile(path: string, refuse: (fault: string) => Error): Buffer {
  try {
    return readRegularFile(path, 20);
  } catch (error) {
    throw refuse(whyUnreadable(error));
  }
}

/** Why a file could not be read, for a sentence that has named it. */
export function whyUnreadable(error: unknown): string {
  return REASONS[codeOf(error) ?? ""] ?? messageOf(error);
}

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};
