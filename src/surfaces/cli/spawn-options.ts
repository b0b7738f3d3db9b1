import { Option } from "commander";
import type { Requests } from "../../supervisor/api.js";
import { RUN_FLAGS, type RunFlag } from "../../supervisor/run-flags.js";
import type { JsonOptions } from "./command.js";
import { type DaemonOption, daemonOption } from "./hosting.js";
import { amount, collect, count } from "./options.js";

type Each = Omit<Requests["spawn"], "prompt" | "name">;

export type SpawnOptions = JsonOptions<DaemonOption & Each>;

/** The help, in its order. A command's own options join the first group, and a flag not named here comes last. */
const GROUPS = {
  "Options:": "agent model background approve-all worktree job key",
  "Checking the work:": "check review rounds schema",
  "Branches and merging:": "merge merge-check no-verify into base branch",
  "Limits and budgets:": "fallback on-limit max-cost max-tokens timeout stall-timeout",
  "Permissions:": "allow approve-reads deny-all read-only sandbox no-sandbox permission-timeout",
  "What it starts with:": "cwd effort attach mcp-config fork",
  "Delegation:": "parent coordinator team no-delegate",
};

/** The options that `run`, `chat` and `map` share. */
export function spawnOptions(): Option[] {
  const options = [...RUN_FLAGS.map(optionFor), daemonOption()];
  const byName = new Map(options.map((option) => [option.name(), option.helpGroup("Other options:")]));
  const grouped = Object.entries(GROUPS).flatMap(([heading, names]) =>
    names.split(" ").flatMap((name) => byName.get(name)?.helpGroup(heading) ?? []),
  );
  return [...new Set([...grouped, ...options])];
}

/** What those options say of the child. */
export function spawnRequest({ background: _, ...options }: SpawnOptions): Each {
  const flags = Object.entries(options).filter(([given]) => RUN_FLAGS.some(({ key }) => key === given));
  return { ...Object.fromEntries(flags), typed: true };
}

function optionFor({ key, flag, help, type, choices, value }: RunFlag): Option {
  const option = new Option(flag, help);
  if (choices) return option.choices(choices);
  if (type === "array") return option.argParser(collect);
  if (type === "number" || type === "integer") return option.argParser(type === "number" ? amount : count);
  if (value === undefined) return option;
  const others = RUN_FLAGS.filter((other) => other.key === key && other.value !== value);
  return option.implies({ [key]: value }).conflicts(others.map((other) => new Option(other.flag).attributeName()));
}
