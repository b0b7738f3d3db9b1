import { constants, existsSync, mkdirSync, readdirSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { cp, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { entryAt } from "../../system/no-follow.js";
import { stepsTo } from "../../system/paths.js";

/** A path, and the stamp that it had. A folder comes before what is in it. */
type Entry = [path: string, stamp: string];

const EXACTLY = { verbatimSymlinks: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };

/** Keeps in `folder` what is at these paths of a checkout. Putting that back needs no git, and so no filter. */
export async function backUp(top: string, paths: string[], folder: string): Promise<void> {
  const entries = [...new Set(paths.flatMap(stepsTo))].map((path): Entry => [path, stampOf(top, path)]);
  for (const [at, [path, stamp]] of entries.entries()) {
    if (stamp.startsWith("file")) await cp(join(top, path), join(folder, `${at}`), EXACTLY);
  }
  await writeFile(join(folder, "entries.new"), JSON.stringify(entries));
  await rename(join(folder, "entries.new"), join(folder, "entries"));
}

/** Puts back what has changed since, apart from the files that are `spared`. It may be cut short and done again. */
export async function restore(top: string, folder: string, spared: Set<string>): Promise<void> {
  if (!existsSync(join(folder, "entries"))) return;
  const entries: Entry[] = JSON.parse(await readFile(join(folder, "entries"), "utf8"));
  for (const [path, stamp] of entries.toReversed()) {
    const now = stampOf(top, path);
    if (now === stamp || spared.has(path)) continue;
    if (now.startsWith("file")) unlinkSync(join(top, path));
    if (now === "folder" && readdirSync(join(top, path)).length === 0) rmdirSync(join(top, path));
  }
  for (const [at, [path, stamp]] of entries.entries()) {
    if (stamp === "nothing" || statsOf(top, path) || stampOf(top, dirname(path)) !== "folder") continue;
    if (stamp === "folder") mkdirSync(join(top, path));
    else await cp(join(folder, `${at}`), join(top, path), EXACTLY);
  }
}

/** What is at a path as git sees it: nothing lies beyond a file or a symbolic link. */
export function statsOf(top: string, path: string): Stats | undefined {
  const isReached = !path.includes("/") || statsOf(top, dirname(path))?.isDirectory();
  return isReached ? entryAt(join(top, path)) : undefined;
}

function stampOf(top: string, path: string): string {
  const stats = statsOf(top, path);
  if (!stats) return "nothing";
  return stats.isDirectory() ? "folder" : `file ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}
