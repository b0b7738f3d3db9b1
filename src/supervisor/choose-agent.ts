import { chooseAgent, listAgents } from "../config/catalog.js";
import { knownAgent } from "../config/known-agents.js";
import type { Settings } from "../config/settings.js";
import type { Budget } from "../features/budget/index.js";
import type { Environment } from "../lifecycle/driver.js";
import { BroodError } from "../lifecycle/failures/errors.js";
import type { Options } from "./run-options.js";
import type { Supervisor } from "./supervisor.js";

export interface Chosen extends Pick<Options, "runner" | "instructions"> {
  name: string;
  model?: string;
  readOnly: boolean;
  notes: string[];
}

export interface Where {
  cwd: string;
  env: Environment;
  settings: Settings;
  /** Those that the child will be under. */
  budgets: Budget[];
  /** A worker runs it, with agents of its own that may be unknown here. */
  remote?: boolean;
}

/** The function, ACP agent or definition of that name. One that could not be held to a budget is refused. */
export function choose(
  { home, functions }: Supervisor,
  asked: string | undefined,
  { cwd, env, settings, budgets, remote }: Where,
): Chosen {
  const name = asked ?? settings.defaultAgent;
  const isKnown = (): boolean => listAgents(settings, { cwd, env, home }).agents.some((agent) => agent.name === name);
  if (remote && name !== undefined && !isKnown()) return { name, runner: name, readOnly: false, notes: [] };
  if (name !== undefined && functions.has(name)) return { name, runner: null, readOnly: false, notes: [] };
  const { runner, notes, ...chosen } = naming([...functions.keys()], () =>
    chooseAgent(settings, name, { cwd, env, home }),
  );
  for (const measure of knownAgent(runner.dialect)?.unmeasured ?? []) {
    if (!budgets.some((budget) => budget[measure === "cost" ? "maxCost" : "maxTokens"] !== undefined)) continue;
    const instead = measure === "cost" ? "--max-tokens" : "--timeout";
    throw new BroodError(
      "usage",
      `${runner.name} does not tell its ${measure}, so --max-${measure} could not hold it. Use ${instead}, or another agent.`,
    );
  }
  const fetched =
    runner.fetched && !remote
      ? [`${runner.name} is not installed, so it is run through npx as ${runner.fetched}.`]
      : [];
  return { ...chosen, runner: runner.name, notes: [...notes, ...fetched] };
}

function naming<Found>(functions: string[], find: () => Found): Found {
  try {
    return find();
  } catch (error) {
    if (!(error instanceof BroodError) || functions.length === 0) throw error;
    throw new BroodError(error.code, `${error.message} This program also has ${functions.join(", ")}.`);
  }
}
