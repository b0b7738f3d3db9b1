import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Edit, type Git, MODES } from "../../system/git.js";
import { stepsTo } from "../../system/paths.js";
import { isDeleted } from "../changed-files.js";
import { statsOf } from "./backup.js";

/** The user's files that these edits would overwrite, ignored ones too, which git would not stop for. */
export async function inTheWay(git: Git, top: string, edits: Edit[]): Promise<string[]> {
  const dirty = new Set(await git.uncommitted());
  // A submodule's files are left alone, whatever commit they are at.
  const edited = edits.filter(({ path, after }) => dirty.has(path) && after.mode !== MODES.submodule);
  // By inode, since a file system may ignore the case that a rename changes.
  const leaving = new Set(edits.filter(isDeleted).map(({ path }) => statsOf(top, path)?.ino));
  const blocking = edits
    .filter((edit) => edit.before.mode === MODES.missing || (edit.before.mode === MODES.submodule && !isDeleted(edit)))
    .flatMap((edit) => occupantsOf(top, edit))
    .filter((path) => !leaving.has(statsOf(top, path)?.ino));
  return [...new Set([...edited.map(({ path }) => path), ...blocking])];
}

/** A file at the path or where one of its folders has to go, or else the files in a folder that is in its place. */
function occupantsOf(top: string, { path, after }: Edit): string[] {
  const file = stepsTo(path).find((step) => statsOf(top, step)?.isDirectory() === false);
  if (file) return [file];
  return after.mode === MODES.submodule ? [] : filesAt(top, path);
}

function filesAt(top: string, path: string): string[] {
  const stats = statsOf(top, path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(top, path)).flatMap((name) => filesAt(top, `${path}/${name}`));
}
