import { existsSync } from "node:fs";
import { lstat, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, type Environment } from "../lifecycle/index.js";
import { fields, Git } from "../system/git.js";
import { readIfFile } from "../system/no-follow.js";
import type { Worktree } from "./worktree.js";

/** Where tools keep installed packages and caches, which they make again at need. */
const CACHE =
  /(^|\/)(node_modules|__pycache__|\.?venv|\.(tox|gradle|turbo|next|cache|eslintcache|DS_Store|\w+[_-]cache)|[^/]+\.(egg-info|pyc|tsbuildinfo))(\/|$)/;

/** The ignored files and folders that were made or changed since `recordIgnored`. */
export async function ignoredWork({ path, stage }: Worktree, env: Environment): Promise<string[]> {
  if (stage !== "ready" || !existsSync(path)) return [];
  const now = await stampsIn(path, env);
  if (now.length === 0) return [];
  const given = new Map<string, number>(JSON.parse(readIfFile(await recordOf(path, env)) ?? "[]"));
  return now.filter(([name, stamp]) => given.get(name) !== stamp).map(([name]) => name);
}

/** Whether an ignored path is only what a tool leaves when it runs. What a build puts out may have been asked for. */
export function isCache(path: string): boolean {
  return CACHE.test(path);
}

/** Notes the ignored files that a new worktree has, which are not the child's. */
export async function recordIgnored(top: string, env: Environment): Promise<void> {
  const stamps = await stampsIn(top, env);
  if (stamps.length === 0) return;
  const record = await recordOf(top, env);
  // The setup may have left a link there.
  await rm(record, { force: true });
  await writeFile(record, JSON.stringify(stamps), { flag: "wx" });
}

async function recordOf(top: string, env: Environment): Promise<string> {
  return join((await Git.atTop(top, env).directories()).own, "brood-ignored.json");
}

async function stampsIn(top: string, env: Environment): Promise<[string, number][]> {
  const git = Git.atTop(top, env);
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const stamps: [string, number][] = [];
  for (const name of fields(await git.run(listing))) {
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

/** A number that changes when a file at or below the path is written. It is 0 for folders with no file. */
async function stampOf(path: string): Promise<number> {
  try {
    const stats = await lstat(path);
    if (!stats.isDirectory()) return 1 + stats.size + Math.floor((stats.mtimeMs * 1000) % 2 ** 32);
    const stamps = await Promise.all((await readdir(path)).map((name) => stampOf(join(path, name))));
    return stamps.reduce((sum, stamp) => sum + stamp, 0);
  } catch (error) {
    // A name that is not UTF-8, or a folder that a container made, still counts as a file.
    if (codeOf(error) === "ENOENT" || codeOf(error) === "EACCES") return 1;
    throw error;
  }
}
