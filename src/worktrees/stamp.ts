import { createHash } from "node:crypto";
import { lstatSync, lutimesSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gitDirectoryOf, looseTip, readIfFile, settingsOf } from "./git-files.js";
import type { Worktree } from "./worktree.js";

/** Looking blocks, so it is left to git beyond this. */
const MOST_STAMPED = 2000;

/**
 * A digest that is the same later only if nothing in a worktree has been written since, nor its index, HEAD or branch.
 * It rests on each file's time of change, which no program can set. Nothing, if it cannot tell.
 */
export function stampOf({ path, repository, branch, base, furnished, start }: Worktree): string | undefined {
  const [own, tip] = [gitDirectoryOf(path), looseTip(repository, branch)];
  if (!tip) return undefined;
  const stamps: unknown[] = [own, tip, readIfFile(join(own, "HEAD")), base, furnished, start, settingsOf(repository)];
  try {
    const now = timeAt(join(path, ".git"));
    const files = [join(own, "index"), path];
    // The loop also visits what is added during it.
    for (const file of files) {
      const stats = lstatSync(file);
      // A second write in this same instant would leave its time as it is.
      if (stats.ctimeMs >= now || files.length > MOST_STAMPED) return undefined;
      stamps.push(file, stats.ino, stats.mode, stats.size, stats.mtimeMs, stats.ctimeMs);
      if (!stats.isDirectory()) continue;
      for (const name of readdirSync(file)) if (file !== path || name !== ".git") files.push(`${file}/${name}`);
    }
  } catch {
    // Git looks next, and says what is wrong if anything is.
    return undefined;
  }
  return createHash("sha256").update(JSON.stringify(stamps)).digest("hex");
}

/** By the clock of that file's file system, which may be coarse or another machine's. It touches the file. */
function timeAt(file: string): number {
  lutimesSync(file, new Date(), new Date());
  return lstatSync(file).ctimeMs;
}
