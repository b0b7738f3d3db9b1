import { basename } from "node:path";
import { BroodError, type Environment } from "../lifecycle/index.js";
import { findProgram } from "./find-program.js";
import { type DialectName, KNOWN_AGENTS, type KnownAgent, knownAgent } from "./known-agents.js";
import type { AgentSettings, Settings } from "./settings.js";

/** How to start an ACP agent, before its dialect adds flags. */
export interface AcpAgent {
  name: string;
  command: string[];
  dialect: DialectName;
  env: Record<string, string>;
  model?: string;
  /** The package@version that npx fetches, when the agent is not installed. */
  fetched?: string;
}

interface Where {
  env: Environment;
  cwd: string;
}

/** The agent of that name, or with no name the default one. */
export function findAgent(settings: Settings, name: string | undefined, where: Where): AcpAgent {
  const configured = new Map(Object.entries(settings.agents));
  const chosen = name ?? settings.defaultAgent ?? firstFound(configured, where);
  const { command, dialect, env = {}, model } = configured.get(chosen) ?? {};
  const agent = { name: chosen, env, ...(model && { model }) };
  const builtIn = knownAgent(chosen) ?? knownAgent(dialect);
  if (command) {
    const known = builtIn ?? KNOWN_AGENTS.find(({ command: [program] }) => program === basename(command[0] ?? ""));
    return { ...agent, command, dialect: dialect ?? known?.name ?? "generic" };
  }
  if (!builtIn) throw new BroodError("usage", whyUnknown(chosen, settings));
  const start = startOf(builtIn, { ...where, env: { ...where.env, ...env } });
  return { ...agent, ...start, dialect: dialect ?? builtIn.name };
}

/** The names that `findAgent` knows: the built-in ones, then those of the settings. */
export function agentNames(settings: Settings): string[] {
  return [...new Set([...KNOWN_AGENTS.map(({ name }) => name), ...Object.keys(settings.agents)])];
}

export function isBuiltIn(name: string): boolean {
  return knownAgent(name) !== undefined;
}

/** Whether a built-in agent's ACP program, or its vendor's own, is on the PATH. */
export function isOnThisMachine(name: DialectName, where: Where): boolean {
  const builtIn = knownAgent(name);
  return builtIn !== undefined && [builtIn.command[0], name].some((program) => findProgram(program, where));
}

/** The package, and its release, that a dialect is tested with. */
export function testedRelease(dialect: DialectName): { name: string; version: string } | undefined {
  const [, name, version] = /^(.+)@(.+)$/.exec(knownAgent(dialect)?.pinned ?? "") ?? [];
  return name && version ? { name, version } : undefined;
}

function firstFound(configured: Map<string, AgentSettings>, where: Where): string {
  const found = KNOWN_AGENTS.find(({ name }) => isOnThisMachine(name, where));
  return found?.name ?? [...configured.keys()][0] ?? "opencode";
}

function startOf(
  { command: [program, ...args], pinned }: KnownAgent,
  where: Where,
): Pick<AcpAgent, "command" | "fetched"> {
  if (findProgram(program, where)) return { command: [program, ...args] };
  return { command: ["npx", "--yes", pinned, ...args], fetched: pinned };
}

function whyUnknown(name: string, settings: Settings): string {
  const quoted = JSON.stringify(name);
  if (settings.agents[name]) return `The agent ${quoted} has no command. Give it a "command" in the settings.`;
  return `There is no agent named ${quoted}. The agents are ${agentNames(settings).join(", ")}.`;
}
