// The user's ignored files that .worktreeinclude has copied into each worktree.
import { constants, existsSync, statSync } from "node:fs";
import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Environment } from "../lifecycle/index.js";
import { fields, type Git } from "../system/git.js";

const DOTENV = /(?:^|[/.])(?:env(?:rc|\.[^/]+)?|dev\.vars)$/;

export async function copyIncluded(source: string, path: string, git: Git): Promise<string[]> {
  const files = await includedIn(source, git);
  for (const file of files) {
    await cp(join(source, file), join(path, file), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
  }
  return files;
}

/** The variables of each included file that is named like `.env`. */
export async function includedVariables(source: string, git: Git): Promise<Environment[]> {
  const named = (await includedIn(source, git)).flatMap((file) => (DOTENV.test(file) ? join(source, file) : []));
  // A password manager may serve one through a pipe, which would not end.
  const files = named.filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  return Promise.all(files.map(async (file) => parseEnv(await readFile(file, "utf8")) as Environment));
}

async function includedIn(source: string, git: Git): Promise<string[]> {
  if (!existsSync(join(source, ".worktreeinclude"))) return [];
  const matching = await git.run(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]);
  const ignored = fields(await git.ask(["check-ignore", "-z", "--stdin"], matching));
  // A name that ends in a slash is another repository.
  return ignored.filter((name) => !name.endsWith("/"));
}
