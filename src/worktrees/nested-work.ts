// Work in a submodule or another repository inside a worktree, which a merge cannot bring in.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import { type Edit, Git, type IndexEntry, MODES } from "../system/git.js";
import { overlooked, snapshot } from "./snapshot.js";

/** The paths below `top` with work that no tree of its repository can hold. */
export async function nestedWork(top: string, index: IndexEntry[], env: Environment): Promise<string[]> {
  // Git takes a tracked folder for a plain one, even once it has a repository of its own.
  const found = [...foldersOf(index)].map((folder) => join(folder, ".git")).filter((at) => existsSync(join(top, at)));
  for (const { path, submodule } of index) {
    const work = submodule ? await workInSubmodule(join(top, path), submodule, env) : [];
    found.push(...work.map((name) => join(path, name)));
  }
  return found;
}

/** The submodules among these edits that are new, or at a commit which only the worktree at `top` has. */
export async function strandedSubmodules(
  top: string,
  source: string,
  edits: Edit[],
  env: Environment,
): Promise<string[]> {
  const stranded: string[] = [];
  for (const { path, before, after } of edits.filter((edit) => edit.after.mode === MODES.submodule)) {
    const isHeld = async (checkout: string, ...by: string[]): Promise<boolean> => {
      const git = Git.atTop(join(checkout, path), env);
      const beyond = await git.attempt(["rev-list", "-1", after.object, "--not", ...by]);
      return beyond.code === 0 && beyond.stdout === "";
    };
    const isKept =
      !existsSync(join(top, path, ".git")) || (await isHeld(top, "--remotes")) || (await isHeld(source, "--all"));
    if (before.mode !== MODES.submodule || !isKept) stranded.push(path);
  }
  return stranded;
}

export function foldersOf(index: IndexEntry[]): Set<string> {
  const folders = new Set(index.map(({ path }) => dirname(path)));
  // A set's loop also visits what is added during it.
  for (const folder of folders) folders.add(dirname(folder));
  folders.delete(".");
  return folders;
}

/** "." stands for the submodule itself. */
async function workInSubmodule(top: string, commit: string, env: Environment): Promise<string[]> {
  if (!existsSync(join(top, ".git"))) return existsSync(top) ? readdirSync(top) : [];
  const git = Git.atTop(top, env);
  const own = await git.run(["rev-list", "--max-count=1", "--reflog", "--not", "--remotes", commit]);
  const index = await git.index();
  const isDirty = (await git.status()).isDirty || overlooked(top, index).length > 0;
  const edits = isDirty ? await snapshot(top, git, { index, use: (tree) => git.changedPaths("HEAD", tree) }) : [];
  return [...(own ? ["."] : []), ...edits, ...(await nestedWork(top, index, env))];
}
