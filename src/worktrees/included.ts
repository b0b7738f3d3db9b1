// The user's ignored files that .worktreeinclude has copied into each worktree.

import { constants, existsSync, statSync } from "node:fs";
import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fields, type Git } from "../system/git.js";
import { isCache } from "./ignored.js";

const LARGEST_SETTINGS = 2 ** 16;

export async function copyIncluded(source: string, path: string, git: Git): Promise<string[]> {
  const files = await includedIn(source, git);
  for (const file of files) {
    await cp(join(source, file), join(path, file), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
  }
  return files;
}

/** By name, the content of each included file that could hold settings. */
export async function includedTexts(source: string, git: Git): Promise<[name: string, text: string][]> {
  const texts: [string, string][] = [];
  for (const name of await includedIn(source, git)) {
    const stats = statSync(join(source, name), { throwIfNoEntry: false });
    // A password manager may serve one through a pipe, which would not end.
    if (!stats?.isFile() || stats.size > LARGEST_SETTINGS || isCache(source, name)) continue;
    texts.push([name, await readFile(join(source, name), "utf8")]);
  }
  return texts.filter(([, text]) => !text.includes("\0"));
}

export function isDotenv(path: string): boolean {
  return /(?:^|[/.])(?:env(?:rc|\.[^/]+)?|dev\.vars)$/.test(path);
}

async function includedIn(source: string, git: Git): Promise<string[]> {
  if (!existsSync(join(source, ".worktreeinclude"))) return [];
  const matching = await git.run(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]);
  const ignored = fields(await git.ask(["check-ignore", "-z", "--stdin"], matching));
  // A name that ends in a slash is another repository.
  return ignored.filter((name) => !name.endsWith("/"));
}
