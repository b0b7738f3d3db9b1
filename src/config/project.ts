import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** The top of the git checkout that a directory is in, or else the directory. */
export function projectOf(directory: string): string {
  for (let folder = directory; ; folder = dirname(folder)) {
    if (isTop(folder)) return folder;
    if (folder === dirname(folder)) return directory;
  }
}

/** A linked worktree's .git is a file. An empty folder of that name, as some sandboxes leave, is no repository. */
function isTop(folder: string): boolean {
  const git = join(folder, ".git");
  return existsSync(git) && (statSync(git).isFile() || existsSync(join(git, "HEAD")));
}
