import { z } from "zod";
import { validate } from "../../config/validate.js";
import { type Child, RunFailure } from "../../lifecycle/index.js";
import type { Budget } from "../budget/index.js";
import { type Call, type Core, defineFeature, method, optionsOf, text } from "../feature.js";
import { addSpending, SPENDING_TABLE, stopIfSpent } from "./budget.js";
import type { RowOptions } from "./members.js";
import { digestOf, type NewRow, type PlacedRow, startMap } from "./start.js";

export interface Mapped {
  id: string;
  /** One for each row, in order. */
  children: Child[];
  notes: string[];
}

const input = z.strictObject({
  /** The options of a spawn that all rows have in common. Its budget is for them all together. */
  each: z.looseObject({}),
  /** By these two and the directory, a map is known again. */
  source: z.string(),
  template: text,
  rows: z.array(z.strictObject({ label: z.string(), prompt: text, checkArgs: z.array(z.string()) })),
  concurrency: z.int().positive().optional(),
  fresh: z.boolean().optional(),
});

/** Gives each row of a table a background child. Asked again, it resumes those that did not complete. */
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
  }),
  methods: { map: method({ input, access: "tree", handle: mapRows }) },
});

/** Plans one child, of which every row is a copy with its own prompt. */
async function mapRows(call: Call & Core, request: z.output<typeof input>): Promise<Mapped> {
  const { each, source, template, fresh } = request;
  const plan = await call.prepareSpawn(validate(call.spawnInput, { ...each, prompt: template, background: true }));
  const { child, prompt, by, notes } = plan();
  const { spec, parent } = child;
  const id = digestOf(source, template, spec.cwd, parent?.id);
  const rows = request.rows.map(
    ({ prompt: text, label, checkArgs }): NewRow => ({
      child: { ...child, task: `${label}: ${text}`, spec: { ...spec, options: { ...spec.options, checkArgs } } },
      prompt: { ...prompt, text },
    }),
  );
  const { maxCost, maxTokens } = optionsOf<Budget>(child);
  const concurrency = request.concurrency ?? spec.limits.concurrency;
  const placed = await startMap(call, { id, rows, concurrency, maxCost, maxTokens, fresh }, by);
  return {
    id,
    children: placed.map((row) => call.view(row.id)),
    notes: [...notes, ...recap(placed)],
  };
}

function recap(placed: PlacedRow[]): string[] {
  if (placed.every(({ was }) => was === "new")) return [];
  const counts = (["completed", "live", "resumed", "new"] as const).flatMap((kind) => {
    const count = placed.filter(({ was }) => was === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  return [`This map has run before, and goes on: ${counts.join(", ")}. --fresh would do every row anew.`];
}
