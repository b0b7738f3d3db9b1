import type { Pattern } from "../../lifecycle/lifecycle.js";
import { totalUsage } from "../../lifecycle/records.js";

/** Adds up what is spent: for the run, its child, and each tree that it is in. Must come before the budgets. */
export const usageTotals: Pattern = {
  spent(life, run, spent) {
    const usage = totalUsage([run.row.usage, spent]);
    if (!usage) return;
    run.save({ usage });
    const { id, ancestors } = run.child;
    life.store.updateChild(id, { usage: totalUsage([life.child(id).usage, spent]) });
    for (const top of [id, ...ancestors]) {
      life.store.updateChild(top, { treeUsage: totalUsage([life.child(top).treeUsage, spent]) });
    }
    life.changes.announce("tree");
  },
};
