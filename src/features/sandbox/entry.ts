import { lstatSync, type Stats } from "node:fs";

/** What stands at a path, if anything does. A link there is not followed. */
export function entryAt(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}
