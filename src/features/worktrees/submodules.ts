import { existsSync, readdirSync } from "node:fs";
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { Git } from "../../agents/process/git.js";
import { type Environment, messageOf } from "../../lifecycle/index.js";
import { gitDirectoryOf, textOf } from "./git-files.js";
import { copyKeys } from "./keys.js";
import { changedPaths, type IndexEntry, indexOf, overlooked, snapshot, statusOf } from "./snapshot.js";

interface Copying {
  env: Environment;
  signal: AbortSignal;
  warn(warning: string): void;
}

/** Checks out in `top` each submodule that is checked out in `source`, from there and with no network. */
export async function copySubmodules(source: string, top: string, copying: Copying): Promise<void> {
  if (!existsSync(join(top, ".gitmodules"))) return;
  const git = Git.atTop(top, copying.env, copying.signal);
  const modules = join(gitDirectoryOf(top), "modules");
  for (const { path, link } of await indexOf(git)) {
    const [from, to] = [join(source, path), join(top, path)];
    if (!link || !existsSync(join(from, ".git")) || !existsSync(to)) continue;
    try {
      await copySubmodule(from, to, join(modules, path), link, copying);
      await copySubmodules(from, to, copying);
    } catch (error) {
      copying.signal.throwIfAborted();
      for (const folder of [to, join(modules, path)]) await rm(folder, { recursive: true, force: true });
      await mkdir(to);
      copying.warn(`The submodule ${path} is not checked out in the worktree, since ${messageOf(error)}`);
    }
  }
}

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

/** A clone, since in a linked worktree `git submodule update` would point the user's own submodule at the child's. */
async function copySubmodule(from: string, to: string, clone: string, commit: string, copying: Copying): Promise<void> {
  const { env, signal } = copying;
  const places = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"];
  const [own = "", common = ""] = (await Git.atTop(from, env, signal).run(places)).split("\n");
  await Git.in(to, env, signal).run(["clone", "--quiet", "--mirror", "--template=", from, clone]);
  // Git would write to these through a link.
  const [config, ownConfig] = [textOf(join(common, "config")), textOf(join(own, "config.worktree"))];
  if (config === undefined) throw new Error("its config is missing, or is a link");
  await writeFile(join(clone, "config"), config);
  if (ownConfig !== undefined) await writeFile(join(clone, "config.worktree"), ownConfig);
  for (const name of ["info", "hooks"]) {
    if (existsSync(join(own, name))) await cp(join(own, name), join(clone, name), { recursive: true });
  }
  const configure = (file: string, ...change: string[]): Promise<unknown> =>
    Git.in("/", env, signal).attempt(["config", "--file", join(clone, file), ...change]);
  for (const file of ["config", "config.worktree"]) await configure(file, "--unset-all", "core.worktree");
  if (existsSync(join(common, "lfs"))) await configure("config", "lfs.storage", relative(clone, join(common, "lfs")));
  await copyKeys([own, common], clone);
  await writeFile(join(to, ".git"), `gitdir: ${clone}\n`);
  const git = Git.atTop(to, env, signal);
  await git.run(["update-ref", "--no-deref", "HEAD", commit]);
  await git.run(["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  // From here on, the reflog holds only what the child does.
  await rm(join(clone, "logs"), { recursive: true, force: true });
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

export function foldersOf(index: IndexEntry[]): Set<string> {
  const folders = new Set(index.map(({ path }) => dirname(path)));
  // A set's loop also visits what is added during it.
  for (const folder of folders) folders.add(dirname(folder));
  folders.delete(".");
  return folders;
}
