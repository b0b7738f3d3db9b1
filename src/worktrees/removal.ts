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
  const { stage, disposable, landed, path, owner } = worktree;
  if (stage && disposable) await removeWorktree(stores, worktree, env);
  if (!stage || disposable) return { kept: false, warnings: [] };

  const change = await readChange(stores, worktree, env);
  const [warnings, ignored] = await Promise.all([saveSideWork(worktree, env), ignoredWork(worktree, env)]);
  const tellOfIgnored = (fate: string): void => {
    const wrote = `It wrote files that git ignores, which are not among its changes: ${someOf(ignored, 10)}.`;
    if (ignored.length > 0) warnings.push(`${wrote} ${fate}`);
  };
  if (change && !(await isInherited(worktree, change, env))) {
    if (landed) warnings.push(`Its worktree has changed since its work landed, and stays in ${path}.`);
    else if (change.obstacle) warnings.push(`Its work cannot be merged as it stands: ${change.obstacle}.`);
    tellOfIgnored("A merge removes them with the worktree.");
    return { kept: true, warnings };
  }
  const kept = !landed && !ignored.every(isCache);
  tellOfIgnored(
    kept ? `They stay in ${path} until \`brood prune --discard ${owner}\`.` : "They were removed with the worktree.",
  );
  if (!kept) await removeWorktree(stores, worktree, env, (change ?? landed)?.head ?? worktree.base);
  return { kept, warnings };
}

/** Whether the change is only the work that the worktree started from, which another child holds. */
async function isInherited({ start, repository }: Worktree, change: Change, env: Environment): Promise<boolean> {
  if (change.obstacle || change.head !== start?.head) return false;
  return change.tree === (await Git.ofRepository(repository, env).treeOf(start.files));
}
