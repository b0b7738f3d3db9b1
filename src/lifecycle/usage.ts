import type { Lifecycle } from "./lifecycle.js";
import { totalUsage, type Usage } from "./records.js";
import type { Run } from "./run.js";

/** Adds to the run's usage, its child's, and that of each tree that it is in. */
export function addUsage(life: Lifecycle, run: Run, spent: Usage): void {
  const usage = totalUsage([run.row.usage, spent]);
  if (!usage) return;
  run.save({ usage });
  const { id, ancestors } = run.child;
  life.store.updateChild(id, { usage: totalUsage([life.child(id).usage, spent]) });
  for (const top of [id, ...ancestors])
    life.store.updateChild(top, { treeUsage: totalUsage([life.child(top).treeUsage, spent]) });
  for (const pattern of life.patterns) pattern.spent?.(life, run);
  life.changes.announce("tree");
}
