import { z } from "zod";
import { duration, name } from "../../config/values.js";
import { type Lifecycle, type Run, totalUsage, type Usage } from "../../lifecycle/index.js";
import { defineFeature, method } from "../feature.js";
import {
  addToLedger,
  dropEmptyPart,
  GROUPINGS,
  LEDGER_COLUMNS,
  LEDGER_TABLE,
  modelOf,
  type Spending,
  spending,
} from "./ledger.js";

export { modelOf, type Spending, spentByGroup, spentByJob, spentByTree, uncountedInJob } from "./ledger.js";

/** Adds up what is spent: for the run, its child and each tree that it is in, and in a ledger. */
export const usage = defineFeature({
  migrations: { 2: LEDGER_TABLE, 3: LEDGER_COLUMNS },
  hooks: (core) => {
    const modelAtTurnStart = new WeakMap<Run, string>();
    return {
      turnStarted(run) {
        modelAtTurnStart.set(run, modelOf(core.life.child(run.child.id)));
        addToLedger(core, run);
      },
      usageReported(run, spent) {
        if (!totalUsage([spent])) return;
        addToTotals(core.life, run, spent);
        addToLedger(core, run, spent);
        const earlier = modelAtTurnStart.get(run);
        if (earlier !== undefined && earlier !== modelOf(core.life.child(run.child.id)))
          dropEmptyPart(core, run, earlier);
      },
    };
  },
  methods: {
    usage: method({
      input: z.strictObject({
        by: z.enum(GROUPINGS).default("agent"),
        since: duration.optional(),
        job: name.optional(),
        project: z.string().optional(),
      }),
      access: { only: "person", act: "reads what all children have spent" },
      route: "read",
      handle(call, { by, since, job, project = job && call.projectOfJob(job, true) }): Spending[] {
        return spending(call, by, { since: since === undefined ? 0 : call.life.clock.now() - since, job, project });
      },
    }),
  },
});

function addToTotals(life: Lifecycle, run: Run, spent: Usage): void {
  run.save({ usage: totalUsage([run.row.usage, spent]) });
  const { id, ancestors } = run.child;
  life.store.updateChild(id, { usage: totalUsage([life.child(id).usage, spent]) });
  for (const top of [id, ...ancestors]) {
    life.store.updateChild(top, { treeUsage: totalUsage([life.child(top).treeUsage, spent]) });
  }
  life.changes.announce("tree");
}
