import { Option } from "commander";
import { count } from "../options.js";
import { type SpawnOptions, spawnOptions } from "../spawn-options.js";

export interface MapOptions extends SpawnOptions {
  prompt?: string;
  message?: string;
  concurrency?: number;
  fresh?: boolean;
}

/** The options of `run` that take a template here. */
const TEMPLATES: Record<string, string> = {
  key: "what a row is known again by, such as {id} (default: its key in a plan, or its prompt)",
  branch: "give each row a worktree, on a new branch such as fix/{id}",
};

/** The options that `map` and `work` share. */
export function mapOptions(): Option[] {
  return [
    new Option("-m, --message <template>", "the subject of each commit"),
    new Option("--concurrency <count>", "how many work at once (default: limits.concurrency)").argParser(count),
    new Option("--fresh", "cancel what is left of the job, and do everything anew"),
    ...spawnOptions().map(forRows),
  ];
}

function forRows(option: Option): Option {
  if (option.name() === "background") option.description = "return once the work has started, and let it go on";
  const help = TEMPLATES[option.name()];
  return help ? new Option(`${option.long} <template>`, help).helpGroup(option.helpGroupHeading ?? "") : option;
}
