import { closeSync, openSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { codeOf, messageOf } from "../failures/errors.js";

/** Whether a sandboxed child, for which a file is read, can see the one with this real path. */
export type MayRead = (path: string) => boolean;

/** Linux's flag to hold any file, even a socket, without opening it. Node has no constant for it. */
export const O_PATH = 0o10000000;

/** The bytes of an ordinary file. A pipe or a device is never opened, since reading it could block the supervisor. */
export function readRegularFile(path: string, mostMegabytes: number, mayRead?: MayRead): Buffer {
  if (mayRead) return readIfAllowed(path, mostMegabytes, mayRead);
  const stats = statSync(path);
  if (stats.isDirectory()) throw new Error("it is a folder");
  if (!stats.isFile()) throw new Error("it is a device, a pipe or a socket, not a file");
  if (stats.size > mostMegabytes * 2 ** 20) throw new Error(`it is larger than ${mostMegabytes} MB`);
  return readFileSync(path);
}

/** The file that is judged is the one that is read, even if a link on the way to it changes meanwhile. */
function readIfAllowed(path: string, mostMegabytes: number, mayRead: MayRead): Buffer {
  const descriptor = openSync(path, O_PATH);
  try {
    const held = `/proc/self/fd/${descriptor}`;
    if (!mayRead(readlinkSync(held))) throw new Error("the sandbox hides it");
    return readRegularFile(held, mostMegabytes);
  } finally {
    closeSync(descriptor);
  }
}

/** A file that the user named for a child. `refuse` makes the error from why it cannot be read. */
export function readNamedFile(path: string, refuse: (fault: string) => Error, mayRead?: MayRead): Buffer {
  try {
    return readRegularFile(path, 20, mayRead);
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
