import { mkdir, readdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Environment, someOf } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import { type Change, readChange } from "./change.js";
import { removeWorktree } from "./checkout.js";
import { ignoredWork, isCache } from "./ignored.js";
import { saveSideWork } from "./side-work.js";
import type { Worktree } from "./worktree.js";

/** The `warnings` tell of what the child wrote that a merge does not bring in. */
type Removal = { kept: boolean; warnings: string[] };

/** Removes a worktree that holds no work. It throws, and keeps it, if git cannot tell. The caller holds its lock. */
export async function removeIfUnchanged(stores: Stores, worktree: Worktree, env: Environment): Promise<Removal> {
  const { stage, landed, path, owner } = worktree;
  const disposable = worktree.disposable || worktree.isAhead;
  if (stage && disposable) await removeWorktree(stores, worktree, env);
  if (!stage || disposable) return { kept: false, warnings: [] };

  const change = await readChange(stores, worktree, env);
  const warnings = await saveSideWork(worktree, env);
  const results = (await ignoredWork(worktree, env)).filter((name) => !isCache(path, name));
  const tellOfResults = (fate: string): void => {
    const wrote = `It wrote files that git ignores, which are not among its changes: ${someOf(results, 10)}.`;
    if (results.length > 0) warnings.push(`${wrote} ${fate}`);
  };
  if (change && !(await isInherited(worktree, change, env))) {
    if (landed) warnings.push(`Its worktree has changed since its work landed, and stays in ${path}.`);
    else if (change.obstacle) warnings.push(`Its work cannot be merged as it stands: ${change.obstacle}.`);
    tellOfResults("They are in its worktree, and are kept after a merge too.");
    return { kept: true, warnings };
  }
  const kept = !landed && results.length > 0;
  if (kept) tellOfResults(`They stay in ${path} until \`brood prune --discard ${owner}\`.`);
  else if (results.length > 0) tellOfResults(`They are in ${await keepResults(worktree, results)} until it is pruned.`);
  if (!kept) await removeWorktree(stores, worktree, env, (change ?? landed)?.head ?? worktree.base);
  return { kept, warnings };
}

/** The folder that holds what a child wrote and no merge brings in. It goes when the child is pruned. */
export function resultsFolder(home: string, child: string): string {
  return join(home, "results", child);
}

/** Moves the files out of a worktree, into a folder for this landing, so that a later one overwrites nothing. */
async function keepResults({ container, owner, path, landed }: Worktree, results: string[]): Promise<string> {
  const folder = join(resultsFolder(dirname(container), owner), landed?.tree.slice(0, 8) ?? "");
  for (const name of results) await move(name.replace(/\/$/, ""), path, folder);
  return folder;
}

/** A name that is not UTF-8 has lost bytes on its way from git, so it is looked up in its folder. */
async function move(name: string, from: string, to: string): Promise<void> {
  const [, parent = "", entry = ""] = /^((?:[^/\uFFFD]+\/)*)([^/]+)/.exec(name) ?? [];
  const entries = entry.includes("\uFFFD") ? await readdir(join(from, parent), "buffer") : [Buffer.from(entry)];
  await mkdir(join(to, parent), { recursive: true, mode: 0o700 });
  for (const bytes of entries.filter((each) => each.toString() === entry)) {
    const below = (top: string): Buffer => Buffer.concat([Buffer.from(`${top}/${parent}`), bytes]);
    await rename(below(from), below(to));
  }
}

/** Whether the change is only the work that the worktree started from, which another child holds. */
async function isInherited({ start, repository }: Worktree, change: Change, env: Environment): Promise<boolean> {
  if (change.obstacle || change.head !== start?.head) return false;
  return change.tree === (await Git.ofRepository(repository, env).treeOf(start.files));
}
