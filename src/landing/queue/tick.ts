import { optionsOf } from "../../features/feature.js";
import type { ChildRow } from "../../lifecycle/index.js";
import type { PlanEntry } from "../../plans/tick.js";
import type { Git } from "../../system/git.js";

export interface PlanOptions {
  /** Where the child's task stands in a plan that lies in the checkout. */
  planEntry?: PlanEntry;
}

/**
 * Gives the tree with the author's task ticked, if it has that plan. Each tick is made on the branch's own version of
 * the plan, so no two ever conflict.
 */
export async function withTick(git: Git, tree: string, author: ChildRow): Promise<string> {
  const { planEntry } = optionsOf<PlanOptions>(author);
  const plan = planEntry && (await git.fileAt(tree, planEntry.file));
  const bytes = plan && (await import("../../plans/tick.js")).ticked(plan.bytes, planEntry);
  if (!bytes) return tree;
  const entry = { ...(await git.storeText(bytes)), mode: plan.mode };
  return git.treeWith(tree, [[planEntry.file, entry]]);
}
