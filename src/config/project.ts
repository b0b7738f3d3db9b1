import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** The top of the git checkout that a directory is in, or else the directory. Links are followed. */
export function projectOf(directory: string): string {
  return checkoutOf(directory) ?? realPathOf(directory);
}

/** The top of the git checkout that a directory is in, if any. It needs no git. */
export function checkoutOf(directory: string): string | undefined {
  return foldersUp(realPathOf(directory)).find(isTop);
}

/** A folder and all those above it, nearest first. */
export function foldersUp(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUp(dirname(folder))];
}

/** Spelt as the disk has it, where case is ignored. One that is gone stays as it was given. */
export function realPathOf(directory: string): string {
  return existsSync(directory) ? realpathSync.native(directory) : directory;
}

/** A linked worktree's .git is a file. An empty folder of that name, as some sandboxes leave, is no repository. */
export function isTop(folder: string): boolean {
  const git = join(folder, ".git");
  return existsSync(git) && (statSync(git).isFile() || existsSync(join(git, "HEAD")));
}
