import { existsSync } from "node:fs";
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { type Environment, messageOf } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { readIfFile } from "../system/no-follow.js";
import { copyKeys } from "./keys.js";

export interface Copying {
  env: Environment;
  signal: AbortSignal;
  warn(warning: string): void;
}

/** Checks out in `top` each submodule that is checked out in `source`, from there and with no network. */
export async function copySubmodules(source: string, top: string, copying: Copying): Promise<void> {
  if (!existsSync(join(top, ".gitmodules"))) return;
  const git = Git.atTop(top, copying.env, copying.signal);
  const modules = join((await git.directories()).own, "modules");
  for (const { path, submodule } of await git.index()) {
    const [from, to] = [join(source, path), join(top, path)];
    if (!submodule || !existsSync(join(from, ".git")) || !existsSync(to)) continue;
    try {
      await copySubmodule(from, to, join(modules, path), submodule, copying);
      await copySubmodules(from, to, copying);
    } catch (error) {
      copying.signal.throwIfAborted();
      for (const folder of [to, join(modules, path)]) await rm(folder, { recursive: true, force: true });
      await mkdir(to);
      copying.warn(`The submodule ${path} is not checked out in the worktree, since ${messageOf(error)}`);
    }
  }
}

/** A clone, since in a linked worktree `git submodule update` would point the user's own submodule at the child's. */
async function copySubmodule(from: string, to: string, clone: string, commit: string, copying: Copying): Promise<void> {
  const { env, signal } = copying;
  const { own, common } = await Git.atTop(from, env, signal).directories();
  // Its config is copied, so the clone must store its refs as that says.
  const format = await Git.atTop(from, env, signal).ask(["config", "--local", "extensions.refStorage"]);
  await Git.in(to, env, signal)
    .with({ GIT_DEFAULT_REF_FORMAT: format ?? "files" })
    .run(["clone", "--quiet", "--mirror", "--template=", from, clone]);
  // Git would write to these through a link.
  const [config, ownConfig] = [readIfFile(join(common, "config")), readIfFile(join(own, "config.worktree"))];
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
  await git.run(["reflog", "expire", "--expire=all", "--all"]);
}
