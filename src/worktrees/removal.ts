// When a worktree may go, and what must be said of it. Whoever calls these holds its lock.

import { type Environment, type Lifecycle, someOf } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { type Work, workIn } from "./changes.js";
import { removeWorktree } from "./checkout.js";
import { ignoredWork, isCache } from "./ignored.js";
import { saveSideWork } from "./side-work.js";
import type { Worktree } from "./worktree.js";

interface Removal {
  kept: boolean;
  /** What the child wrote that a merge does not bring in. */
  warnings: string[];
}

/** Throws, and keeps it, if git cannot tell. */
export async function removeIfUnchanged(life: Lifecycle, worktree: Worktree, env: Environment): Promise<Removal> {
  if (!worktree.stage) return { kept: false, warnings: [] };
  if (worktree.disposable) {
    await removeWorktree(life, worktree, env);
    return { kept: false, warnings: [] };
  }
  const work = await workIn(life, worktree, env);
  if (!work || (await isInherited(worktree, work, env))) return removeSpent(life, worktree, env, work?.head, false);
  const [warnings, ignored] = await Promise.all([saveSideWork(worktree, env), ignoredWork(worktree, env)]);
  if (work.obstacle) warnings.push(`Its work cannot be merged as it stands: ${work.obstacle}.`);
  if (ignored.length > 0) warnings.push(`${wrote(ignored)} A merge removes them with the worktree.`);
  return { kept: true, warnings };
}

/** Removes one whose changes, up to the commit `head`, are accounted for. Unless it was merged, ignored work keeps it. */
export async function removeSpent(
  life: Lifecycle,
  worktree: Worktree,
  env: Environment,
  head: string | undefined,
  merged: boolean,
  mayHaveIgnored = true,
): Promise<Removal> {
  const warnings = await saveSideWork(worktree, env);
  const ignored = mayHaveIgnored ? await ignoredWork(worktree, env) : [];
  const kept = !merged && !ignored.every(isCache);
  const stay = `They stay in ${worktree.path} until \`brood prune --discard ${worktree.owner}\`.`;
  if (ignored.length > 0) warnings.push(`${wrote(ignored)} ${kept ? stay : "They were removed with the worktree."}`);
  if (!kept) await removeWorktree(life, worktree, env, head ?? worktree.base);
  return { kept, warnings };
}

/** Whether it is only the work that it started from, which another child holds. */
async function isInherited({ start, repository }: Worktree, work: Work, env: Environment): Promise<boolean> {
  if (work.obstacle || work.head !== start?.head) return false;
  return work.tree === (await Git.ofRepository(repository, env).run(["rev-parse", `${start.files}^{tree}`]));
}

function wrote(ignored: string[]): string {
  return `It wrote files that git ignores, which are not among its changes: ${someOf(ignored, 10)}.`;
}
