// Work in a submodule or another repository inside a worktree, which a merge cannot bring in.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { snapshot } from "./snapshot.js";
import { changedPaths, type IndexEntry, indexOf, overlooked, statusOf } from "./status.js";

/** The paths below `top` with work that no tree of its repository can hold. */
export async function nestedWork(top: string, index: IndexEntry[], env: Environment): Promise<string[]> {
  const found = repositoriesIn(top, foldersOf(index));
  for (const { path, link } of index) {
    if (link) found.push(...(await workInSubmodule(join(top, path), link, env)).map((name) => join(path, name)));
  }
  return found;
}

/** Git takes a tracked folder for a plain one, even once it has a repository of its own. */
export function repositoriesIn(top: string, folders: Set<string>): string[] {
  return [...folders].map((folder) => join(folder, ".git")).filter((at) => existsSync(join(top, at)));
}

/** The links among raw `changes` that are new, or that name a commit which only the worktree at `top` has. */
export async function strandedLinks(top: string, source: string, changes: string, env: Environment): Promise<string[]> {
  const stranded: string[] = [];
  for (const [, mode, commit = "", path = ""] of changes.matchAll(/:(\d+) 160000 \w+ (\w+) \w\0([^\0]+)/g)) {
    const isHeld = async (checkout: string, ...by: string[]): Promise<boolean> => {
      const beyond = await Git.atTop(join(checkout, path), env).attempt(["rev-list", "-1", commit, "--not", ...by]);
      return beyond.code === 0 && beyond.stdout === "";
    };
    const isKept =
      !existsSync(join(top, path, ".git")) || (await isHeld(top, "--remotes")) || (await isHeld(source, "--all"));
    if (mode !== "160000" || !isKept) stranded.push(path);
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
  const index = await indexOf(git);
  const isDirty = (await statusOf(git)).entries.length > 0 || overlooked(top, index).length > 0;
  const edits = isDirty ? await changedPaths(git, "HEAD", await snapshot(top, git, index)) : [];
  return [...(own ? ["."] : []), ...edits, ...(await nestedWork(top, index, env))];
}
