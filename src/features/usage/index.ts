import { totalUsage } from "../../lifecycle/index.js";
import { defineFeature } from "../feature.js";

/** Adds up what is spent: for the run, its child, and each tree that it is in. */
export const usage = defineFeature({
  hooks: ({ life }) => ({
    usageReported(run, spent) {
      const total = totalUsage([run.row.usage, spent]);
      if (!total) return;
      run.save({ usage: total });
      const { id, ancestors } = run.child;
      life.store.updateChild(id, { usage: totalUsage([life.child(id).usage, spent]) });
      for (const top of [id, ...ancestors]) {
        life.store.updateChild(top, { treeUsage: totalUsage([life.child(top).treeUsage, spent]) });
      }
      life.changes.announce("tree");
    },
  }),
});
