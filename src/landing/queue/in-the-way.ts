import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "../../system/git.js";
import { uncommitted } from "../../worktrees/index.js";
import { statsOf, stepsTo } from "./backup.js";

interface Change {
  path: string;
  /** Git's modes. */
  before: string;
  after: string;
}

const NOTHING = "000000";
const SUBMODULE = "160000";

/** The user's files that these changes would overwrite, ignored ones too, which git would not stop for. */
export async function inTheWay(git: Git, top: string, changes: Change[]): Promise<string[]> {
  const dirty = new Set(await uncommitted(git));
  // A submodule's files are left alone, whatever commit they are at.
  const edited = changes.filter(({ path, after }) => dirty.has(path) && after !== SUBMODULE);
  // By inode, since a file system may ignore the case that a rename changes.
  const leaving = new Set(changes.filter(isRemoval).map(({ path }) => statsOf(top, path)?.ino));
  const blocking = changes
    .filter(({ before, after }) => before === NOTHING || (before === SUBMODULE && after !== NOTHING))
    .flatMap((change) => occupantsOf(top, change))
    .filter((path) => !leaving.has(statsOf(top, path)?.ino));
  return [...new Set([...edited.map(({ path }) => path), ...blocking])];
}

export async function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  const raw = await git.run(["diff-tree", "-r", "-z", "--ignore-submodules=none", from, to]);
  const changes = [...raw.matchAll(/:(\d+) (\d+) [^\0]+\0([^\0]+)\0/g)];
  return changes.map(([, before = "", after = "", path = ""]) => ({ path, before, after }));
}

function isRemoval({ after }: Change): boolean {
  return after === NOTHING;
}

/** A file at the path or where one of its folders has to go, or else the files in a folder that is in its place. */
function occupantsOf(top: string, { path, after }: Change): string[] {
  const file = stepsTo(path).find((step) => statsOf(top, step)?.isDirectory() === false);
  if (file) return [file];
  return after === SUBMODULE ? [] : filesAt(top, path);
}

function filesAt(top: string, path: string): string[] {
  const stats = statsOf(top, path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(top, path)).flatMap((name) => filesAt(top, `${path}/${name}`));
}
