import { resolve } from "node:path";
import { Option } from "commander";
import { BroodCommand } from "../command.js";
import { withSupervisor } from "../hosting.js";
import { runMapAndWait } from "../map/run-and-wait.js";
import { count } from "../options.js";
import { tellNote } from "../output.js";
import { readText } from "../prompt.js";
import { type SpawnOptions, spawnOptions, spawnRequest } from "../spawn-options.js";

interface Options extends SpawnOptions {
  prompt: string;
  concurrency?: number;
  fresh?: boolean;
}

/** The options of `run` that take a template here. */
const TEMPLATES: Record<string, string> = {
  key: "what a row is known again by, such as {id} (default: its prompt)",
  branch: "give each row a worktree, on a new branch such as fix/{id}",
};

export const mapCommand = new BroodCommand("map", "start a child for each row of a file")
  .description(
    "Start a child for each row of a CSV or JSON Lines file, or each line of text. A budget covers them all. " +
      "Run again, it skips the rows that completed and resumes the others.",
  )
  .argument("<file>", 'the rows ("-" for stdin)')
  .requiredOption("-p, --prompt <template>", "what to do, with {column} or, for a line, {}; --check takes them too")
  .option("--concurrency <count>", "how many rows work at once (default: limits.concurrency)", count)
  .option("--fresh", "cancel what is left of this map, and do every row anew")
  .addOptions(spawnOptions().map(forRows))
  .json()
  .examples(
    "brood map files.csv --prompt 'Migrate {path}' --worktree --check 'npm test -- {test}'",
    "brood map tasks.csv -p '{task}' --job night --merge --merge-check 'npm test' --into night",
    "git ls-files '*.md' | brood map - --prompt 'Proofread {}' --json",
  )
  .action(async (file: string, { prompt, concurrency, fresh, key, branch, ...options }: Options) => {
    const { fillRows } = await import("../../../plans/rows/fill.js");
    const text = await readText(file, "the rows", 50);
    const templates = { prompt, check: options.check, key, branch };
    const { rows, check, warnings } = fillRows(file === "-" ? "stdin" : file, text, templates);
    for (const warning of warnings) tellNote(warning);
    const each = { ...spawnRequest(options), check, ...(branch !== undefined && { worktree: true }) };
    const request = { each, source: resolve(file), template: prompt, rows, concurrency, fresh };
    await withSupervisor(options, (link) => runMapAndWait(link, request, options));
  });

function forRows(option: Option): Option {
  const help = TEMPLATES[option.name()];
  return help ? new Option(`${option.long} <template>`, help).helpGroup(option.helpGroupHeading ?? "") : option;
}
