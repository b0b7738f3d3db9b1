import { defineFeature, method, optionsOf } from "../../features/feature.js";
import { RunFailure } from "../../lifecycle/index.js";
import { addSpending, SPENDING_TABLE, stopIfSpent } from "./budget.js";
import type { RowOptions } from "./rows.js";
import { mapInput, startMap } from "./start.js";

export type { Mapped } from "./start.js";

/** Gives each row of a table a background child in a job, with one budget and one place in the queue for them all. */
export const map = defineFeature({
  migrations: { 2: SPENDING_TABLE },
  hooks: (core) => ({
    beforeSession(run) {
      const error = stopIfSpent(core, run);
      if (error) throw new RunFailure(error);
    },
    usageReported(run, usage) {
      addSpending(core, run, usage);
      stopIfSpent(core, run);
    },
    runEnded(run) {
      const { row } = optionsOf<RowOptions>(core.life.child(run.child.id));
      if (row) run.save({ extras: { ...run.row.extras, row: row.number } });
    },
    describe(child) {
      const { row } = optionsOf<RowOptions>(child);
      return row && { row: row.number };
    },
  }),
  methods: { map: method({ input: mapInput, access: "tree", handle: startMap }) },
});
