import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { BroodError, type Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";
import { isInside } from "../system/paths.js";
import { requireWorktree, saveWorktree, type Worktree, withLock, worktreeAround, worktreeOf } from "./worktree.js";

/** If the checkout that a worktree was made from has moved to where the caller is, it is linked to that. */
export async function relocate(stores: Stores, worktree: Worktree, cwd: string, env: Environment): Promise<Worktree> {
  const { repository: old, owner } = worktree;
  const hasMoved = !existsSync(join(old, "worktrees", owner));
  if (!worktree.stage || (!hasMoved && (existsSync(worktree.source) || worktreeAround(stores, worktree.source))))
    return worktree;
  const places = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
  const [top = "", own = "", repository = ""] = (await Git.in(cwd, env).attempt(places)).stdout.split("\n");
  if (!repository || !existsSync(join(repository, "worktrees", owner))) return worktree;

  for (const each of stores.life.store.children("all").flatMap(({ id }) => worktreeOf(stores, id) ?? [])) {
    if (each.repository !== old) continue;
    const beside = resolve(repository, relative(old, each.source));
    // Git names a linked worktree after the folder that it was made in.
    const linked = own !== repository && basename(own) === basename(each.source) ? top : undefined;
    const moved = !hasMoved ? linked : isInside(each.source, dirname(old)) ? beside : undefined;
    await relink(stores, each, { repository, source: moved && existsSync(moved) ? moved : each.source }, env);
  }
  return requireWorktree(stores, owner);
}

/** Ties a worktree to where its repository and its source are now. */
export function relink(
  stores: Stores,
  worktree: Worktree,
  now: Pick<Worktree, "repository" | "source">,
  env: Environment,
): Promise<void> {
  return withLock(stores, worktree, async ({ path, repository }) => {
    if (repository !== now.repository && existsSync(path)) await repair(path, repository, now.repository, env);
    await saveWorktree(stores, worktree, now);
  });
}

export function requireRepository({ repository, owner }: Worktree): void {
  if (existsSync(repository)) return;
  const advice = `If it was moved, run \`brood diff ${owner}\` in its new place, which links the worktree to it again.`;
  throw new BroodError("unavailable", `its repository is no longer at ${repository}. ${advice}`);
}

async function repair(path: string, old: string, repository: string, env: Environment): Promise<void> {
  await exclusively(repository, () => Git.ofRepository(repository, env).run(["worktree", "repair", path]));
  await repairSubmodules(path, old, repository, env);
}

/** Git repairs the worktree's own link, and not those of its submodules. */
async function repairSubmodules(top: string, old: string, repository: string, env: Environment): Promise<void> {
  for (const { path, submodule } of await Git.atTop(top, env).index()) {
    const file = join(top, path, ".git");
    if (!submodule || !existsSync(file) || existsSync(join(file, "HEAD"))) continue;
    const target = resolve(top, path, readFileSync(file, "utf8").slice("gitdir: ".length).trimEnd());
    writeFileSync(file, `gitdir: ${resolve(repository, relative(old, target))}\n`);
    await repairSubmodules(join(top, path), old, repository, env);
  }
}
