// Which files a setup depends on. No list of names could say that for every project, so the files' access times do.

import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { type Edit, type Git, MODES } from "../system/git.js";
import { foldersOf } from "./nested-work.js";

/** Whether a worktree has to be made anew for an edit, and cannot just be given it. */
export type IsInput = (edit: Edit) => boolean;

/** A file's times move on in steps of up to half of this. */
const TICK = 20;

/** These decide how other files are checked out. */
const OF_THE_CHECKOUT = /(?:^|\/)\.(?:gitattributes|gitmodules|gitignore|worktreeinclude|lfsconfig)$/;

export const isCheckoutInput: IsInput = ({ path, before, after }) =>
  OF_THE_CHECKOUT.test(path) || before.mode === MODES.submodule || after.mode === MODES.submodule;

/** Runs the setup of a worktree that was just checked out, and says what it depends on. When in doubt, that is all. */
export async function watchSetup(top: string, git: Git, script: string, setUp: () => Promise<void>): Promise<IsInput> {
  await sleep(TICK);
  const began = Date.now() - TICK / 2;
  await setUp();

  const timesOf = (path: string): Promise<Stats | undefined> => lstat(resolve(top, path)).catch(() => undefined);
  async function isUsed(path: string): Promise<boolean> {
    const times = await timesOf(path);
    return !times || times.atimeMs > times.mtimeMs || times.ctimeMs >= began;
  }
  // Git has read this file since it was written, so it shows whether reads leave a trace here, and a fine one.
  const probe = await timesOf(".git");
  if (!probe || probe.atimeMs <= probe.mtimeMs || probe.atimeMs % 1000 === 0) return () => true;

  // A setup that asks git about the files, as a build's cache does, may depend on any of them.
  if (await isUsed(join((await git.directories()).own, "index"))) return () => true;

  const index = await git.index();
  const [files, folders] = [index.map(({ path }) => path), foldersOf(index).add(".")];
  const used = new Set(
    await pMap([...files, ...folders], async (path) => (await isUsed(path)) && path, { concurrency: 32 }),
  );
  // To look for a file that is missing leaves no trace, so a file counts if it comes or goes beside one that was read.
  const searched = new Set(files.filter((path) => used.has(path)).map(dirname));
  const isSearched = (folder: string): boolean =>
    folders.has(folder) ? used.has(folder) || searched.has(folder) : isSearched(dirname(folder));

  return (edit) => {
    const { path, before, after } = edit;
    if (isCheckoutInput(edit) || used.has(path) || script.includes(basename(path))) return true;
    return before.mode !== after.mode && isSearched(dirname(path));
  };
}

/** Gives a worktree the files of a later commit, and moves its HEAD there. False, if it has to be made anew for that. */
export async function moveWorktree(git: Git, from: string, to: string, isInput: IsInput): Promise<boolean> {
  if (from === to) return true;
  if ((await git.edits(from, to)).some(isInput)) return false;
  if ((await git.attempt(["read-tree", "-m", "-u", "--no-recurse-submodules", from, to])).code !== 0) return false;
  return (await git.attempt(["update-ref", "HEAD", to, from])).code === 0;
}
