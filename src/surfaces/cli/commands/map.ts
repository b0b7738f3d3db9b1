import { resolve } from "node:path";
import type { Plan } from "../../../plans/index.js";
import type { Filled, Templates } from "../../../plans/rows/fill.js";
import { BroodCommand } from "../command.js";
import { withSupervisor } from "../hosting.js";
import { type MapOptions, mapOptions } from "../map/options.js";
import { runMapAndWait } from "../map/run-and-wait.js";
import { tellNote } from "../output.js";
import { readText } from "../prompt.js";
import { spawnRequest } from "../spawn-options.js";
import { planLine } from "../view/plans.js";

export const mapCommand = new BroodCommand("map", "start a child for each row of a file")
  .description(
    "Start a child for each row of a CSV or JSON Lines file, each line of text, or each open task of a plan. A budget covers them all. " +
      "Run again, it skips the rows that completed and resumes the others.",
  )
  .argument("<file>", 'the rows ("-" for stdin)')
  .requiredOption("-p, --prompt <template>", "what to do, with {column} or, for a line, {}; --check takes them too")
  .addOptions(mapOptions())
  .json()
  .examples(
    "brood map files.csv --prompt 'Migrate {path}' --worktree --check 'npm test -- {test}'",
    "brood map tasks.csv -p '{task}' --job night --merge --merge-check 'npm test' --into night",
    "git ls-files '*.md' | brood map - --prompt 'Proofread {}' --json",
  )
  .action(async (file: string, given: MapOptions & { prompt: string }) => {
    const { prompt, concurrency, fresh, key, branch, message, ...options } = given;
    const { rows, check, warnings, plan } = await readRows(file, {
      prompt,
      check: options.check,
      key,
      branch,
      message,
    });
    for (const warning of warnings) tellNote(warning);
    if (rows.length === 0) return;
    const each = { ...spawnRequest(options), check, ...(branch !== undefined && { worktree: true }) };
    const request = { each, source: resolve(file), template: prompt, rows, plan, concurrency, fresh };
    await withSupervisor(options, (link) => runMapAndWait(link, request, options));
  });

/** Of a file that is plainly a plan, the rows are its open tasks. */
async function readRows(file: string, templates: Templates): Promise<Filled & { plan?: Plan["source"] }> {
  const { fillRows, isFolder, plainPlanIn, readPlan, rowsOfPlan } = await import("../../../plans/index.js");
  const name = file === "-" ? "stdin" : file;
  const text = isFolder(file) ? undefined : await readText(file, "the rows", 50);
  const plan = text === undefined ? readPlan(file) : plainPlanIn(name, text);
  if (!plan) return fillRows(name, text ?? "", templates);
  const { warnings, ...filled } = rowsOfPlan(name, plan.tasks, plan.background, templates, true);
  return { ...filled, plan: plan.source, warnings: [planLine(plan, plan.tasks.length), ...plan.notes, ...warnings] };
}
