import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The top of the git checkout that a directory is in, or else the directory. */
export function projectOf(directory: string): string {
  for (let folder = directory; ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
    if (folder === dirname(folder)) return directory;
  }
}
