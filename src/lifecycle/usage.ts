import type { Lifecycle } from "./lifecycle.js";
import type { Usage } from "./records.js";
import type { Run } from "./run.js";

const MEASURES = ["inputTokens", "outputTokens", "costUsd"] as const;

/** Adds to the run's usage, its child's, and that of each tree that it is in. */
export function addUsage(life: Lifecycle, run: Run, spent: Usage): void {
  const usage = add(run.row.usage, spent);
  if (!usage) return;
  run.save({ usage });
  const { id, ancestors } = run.child;
  life.store.updateChild(id, { usage: add(life.child(id).usage, spent) });
  for (const top of [id, ...ancestors])
    life.store.updateChild(top, { treeUsage: add(life.child(top).treeUsage, spent) });
  for (const pattern of life.patterns) pattern.spent?.(life, run);
  life.changes.announce("tree");
}

/** Agents say zero when they do not know, so zero adds no measure. */
function add(total: Usage | undefined, spent: Usage): Usage | undefined {
  const sum = { ...total };
  for (const measure of MEASURES) {
    const amount = spent[measure];
    if (typeof amount !== "number" || !Number.isFinite(amount) || amount <= 0) continue;
    sum[measure] = Number(((sum[measure] ?? 0) + amount).toFixed(9));
  }
  return Object.keys(sum).length > 0 ? sum : undefined;
}
