import { Option } from "commander";
import type { Requests } from "../../supervisor/api.js";
import { RUN_FLAGS, type RunFlag } from "../../supervisor/run-flags.js";
import type { JsonOptions } from "./command.js";
import { type DaemonOption, daemonOption } from "./hosting.js";
import { amount, collect, count } from "./options.js";

type Each = Omit<Requests["spawn"], "prompt" | "name">;

export type SpawnOptions = JsonOptions<DaemonOption & Each>;

/** The order of the help. The flags of any other option follow these. */
const ORDER =
  `agent model effort cwd background parent timeout stallTimeout onLimit fork worktree coordinator team schema check
  fallback maxCost maxTokens permissions allow attach mcpConfig keepAlive remote share delegate permissionTimeout`.split(
    /\s+/,
  );

/** The options that `run`, `chat` and `map` share. */
export function spawnOptions(): Option[] {
  const rank = ({ key }: RunFlag): number => (ORDER.includes(key) ? ORDER.indexOf(key) : ORDER.length);
  return [...RUN_FLAGS.toSorted((a, b) => rank(a) - rank(b)).map(optionFor), daemonOption()];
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
