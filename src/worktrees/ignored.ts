import { existsSync } from "node:fs";
import { lstat, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, type Environment } from "../lifecycle/index.js";
import { hasNewer } from "../system/folders.js";
import { Git } from "../system/git.js";
import { entryAt, readIfFile } from "../system/no-follow.js";
import { type Checkout, gitDirectoryOf } from "./clear.js";
import type { Worktree } from "./worktree.js";

/** Where tools keep installed packages and caches, which they make again at need. */
const CACHE =
  /(^|\/)(node_modules|__pycache__|\.?venv|\.(tox|gradle|turbo|next|eslintcache|DS_Store|opencode\/\.gitignore|(pytest|mypy|ruff|parcel|sass)[_-]cache)|[^/]+\.(egg-info|pyc|tsbuildinfo))(\/|$)/;

const NESTED_CACHES = ["node_modules", "__pycache__"];

/** The files and folders that were made or changed since `recordIgnored`, and that are ignored now or were then. */
export async function ignoredWork(worktree: Worktree, env: Environment): Promise<string[]> {
  const { path, stage } = worktree;
  if (stage !== "ready" || !existsSync(path)) return [];
  const now = new Map(await stampsIn(path, env));
  const { stamps: given } = readRecord(worktree);
  const folders = [...now.keys()].filter((name) => name.endsWith("/"));
  for (const name of given.keys()) {
    const isListed = name.endsWith("/") || now.has(name) || folders.some((folder) => name.startsWith(folder));
    if (!isListed && existsSync(join(path, name))) now.set(name, await stampOf(join(path, name)));
  }
  const work: string[] = [];
  for (const [name, stamp] of now) {
    // Packages and caches are never kept, so it does not matter what has changed in them.
    const isSearched = given.get(name) === stamp && name.endsWith("/") && !isCache(path, name);
    const isNew = isSearched
      ? await hasNewer(join(path, name), recordOf(worktree), NESTED_CACHES)
      : given.get(name) !== stamp;
    if (isNew) work.push(name);
  }
  return work;
}

/** Whether an ignored path is only what a tool leaves when it runs. What a build puts out may have been asked for. */
export function isCache(top: string, path: string): boolean {
  return CACHE.test(path) || existsSync(join(top, path, "CACHEDIR.TAG"));
}

/**
 * Of these paths, those that were there and ignored before the child began. In a folder that the setup filled, a file
 * that the child has written since is its own.
 */
export function givenFiles(checkout: Checkout, paths: string[]): string[] {
  const { stamps, at } = readRecord(checkout);
  const isOld = (path: string): boolean => (entryAt(join(checkout.path, path))?.mtimeMs ?? 0) <= at;
  const folders = [...stamps.keys()].filter((name) => name.endsWith("/"));
  return paths.filter(
    (path) =>
      stamps.has(path) || (folders.some((folder) => path.startsWith(folder)) && (CACHE.test(path) || isOld(path))),
  );
}

/** Notes the ignored files that a new worktree has, which are not the child's. */
export async function recordIgnored(checkout: Checkout, copied: string[], env: Environment): Promise<void> {
  const { path: top } = checkout;
  const stamps = await stampsIn(top, env);
  // A copy may lie in a folder that is listed whole, or be ignored only by rules that are not committed.
  for (const name of copied) stamps.push([name, await stampOf(join(top, name))]);
  if (stamps.length === 0) return;
  const record = recordOf(checkout);
  // The setup may have left a link there.
  await rm(record, { force: true });
  await writeFile(record, JSON.stringify(stamps), { flag: "wx" });
}

/** The stamp of each path that `recordIgnored` found, and when it did. */
function readRecord(checkout: Checkout): { stamps: Map<string, number>; at: number } {
  const file = recordOf(checkout);
  const stamps = new Map<string, number>(JSON.parse(readIfFile(file) ?? "[]"));
  return { stamps, at: entryAt(file)?.mtimeMs ?? 0 };
}

function recordOf(checkout: Checkout): string {
  return join(gitDirectoryOf(checkout), "brood-ignored.json");
}

async function stampsIn(top: string, env: Environment): Promise<[string, number][]> {
  const git = Git.atTop(top, env);

  const stamps: [string, number][] = [];
  for (const name of await git.ignored()) {
    const stamp = await stampOf(join(top, name));
    if (stamp !== 0) stamps.push([name, stamp]);
  }
  for (const { path, submodule } of existsSync(join(top, ".gitmodules")) ? await git.index() : []) {
    if (!submodule || !existsSync(join(top, path, ".git"))) continue;
    for (const [name, stamp] of await stampsIn(join(top, path), env)) stamps.push([join(path, name), stamp]);
  }
  // Git lists a folder that holds only ignored files, and those too. The files say more.
  return stamps.filter(([name], at) => !(name.endsWith("/") && stamps[at + 1]?.[0].startsWith(name)));
}

/** For a file, a number that changes when it is written. For a folder 1, or 0 if no file is below it. */
async function stampOf(path: string): Promise<number> {
  try {
    const stats = await lstat(path);
    if (!stats.isDirectory()) return 1 + stats.size + Math.floor((stats.mtimeMs * 1000) % 2 ** 32);
    for (const name of await readdir(path)) if ((await stampOf(join(path, name))) !== 0) return 1;
    return 0;
  } catch (error) {
    // A name that is not UTF-8, or a folder that a container made, still counts as a file.
    if (codeOf(error) === "ENOENT" || codeOf(error) === "EACCES") return 1;
    throw error;
  }
}
