import { basename } from "node:path";
import { BroodError } from "../failures/errors.js";
import { findProgram, type Where } from "./find-program.js";
import { type DialectName, KNOWN_AGENTS, type KnownAgent, knownAgent } from "./known-agents.js";
import type { AgentSettings, Settings } from "./settings.js";
import { UNTRIED_AGENTS } from "./untried-agents.js";

/** How to start an ACP agent, before its dialect adds flags. */
export interface AcpAgent {
  name: string;
  command: string[];
  dialect: DialectName;
  env: Record<string, string>;
  model?: string;
  /** The package@version that npx fetches, when the agent is not installed. */
  fetched?: string;
  /** The command that installs it, or its page, when it is not installed and nothing would fetch it. */
  install?: string;
  /** No test has run it, and the settings do not name it. */
  untried?: true;
}

/** An agent that is known by name, and is not installed. */
interface AvailableAgent {
  name: string;
  /** The command that installs it, or its page. */
  install: string;
  untried?: true;
}

const TESTED: readonly KnownAgent<DialectName>[] = KNOWN_AGENTS;
const BUILT_IN = TESTED.filter(({ optional }) => !optional);
const ALL = [...TESTED, ...UNTRIED_AGENTS];

/** The agent of that name, or with no name the default one. */
export function findAgent(settings: Settings, name: string | undefined, where: Where): AcpAgent {
  const configured = new Map(Object.entries(settings.agents));
  const chosen = name ?? settings.defaultAgent ?? firstFound(configured, where);
  const { command, dialect, env = {}, model } = configured.get(chosen) ?? {};
  const agent = { name: chosen, env, ...(model && { model }) };
  if (command) return { ...agent, command, dialect: dialect ?? dialectOf(chosen, command) };
  const from = { ...where, env: { ...where.env, ...env } };
  const tested = knownAgent(isBuiltIn(chosen) ? chosen : dialect) ?? knownAgent(chosen);
  if (tested) return { ...agent, ...startOf(tested, from), dialect: dialect ?? tested.name };
  const untried = UNTRIED_AGENTS.find((each) => each.name === chosen);
  if (!untried) throw new BroodError("usage", whyUnknown(chosen, settings));
  const missing = !findProgram(untried.command[0], from) && { install: untried.install };
  const unnamed = !configured.has(chosen) && { untried: true as const };
  return { ...agent, command: untried.command, dialect: "generic", ...unnamed, ...missing };
}

/** The names that no definition may take: the built-in ones, then those of the settings. */
export function agentNames(settings: Settings): string[] {
  return [...new Set([...BUILT_IN.map(({ name }) => name), ...Object.keys(settings.agents)])];
}

export function isBuiltIn(name: string): boolean {
  return BUILT_IN.some((agent) => agent.name === name);
}

/** Whether `findAgent` knows the name with no settings. */
export function isKnown(name: string): boolean {
  return ALL.some((agent) => agent.name === name);
}

/** The known agents whose programs are on the PATH. */
export function installedNames(where: Where): string[] {
  return ALL.filter(({ command: [program] }) => findProgram(program, where)).map(({ name }) => name);
}

export function availableAgents(where: Where): AvailableAgent[] {
  const installed = installedNames(where);
  return [
    ...TESTED.map(({ name, pinned }) => ({ name, install: `npm install -g ${pinned}` })),
    ...UNTRIED_AGENTS.map(({ name, install }) => ({ name, install, untried: true as const })),
  ].filter(({ name }) => !installed.includes(name));
}

export function howToInstall(install: string): string {
  return URL.canParse(install) ? `Get it from ${install}` : `Install it with \`${install}\`.`;
}

/** Whether a built-in agent's ACP program, or its vendor's own, is on the PATH. */
export function isOnThisMachine(name: DialectName, where: Where): boolean {
  const builtIn = knownAgent(name);
  return builtIn !== undefined && [builtIn.command[0], name].some((program) => findProgram(program, where));
}

/** A known agent with no program or variables from the settings, which could move its sessions or its sign-in. */
export function isStock({ command, dialect, env, fetched }: AcpAgent): boolean {
  const isOwnProgram = fetched !== undefined || command[0] === knownAgent(dialect)?.command[0];
  return isOwnProgram && Object.keys(env).length === 0;
}

/** The package, and its release, that a dialect is tested with. */
export function testedRelease(dialect: DialectName): { name: string; version: string } | undefined {
  const [, name, version] = /^(.+)@(.+)$/.exec(knownAgent(dialect)?.pinned ?? "") ?? [];
  return name && version ? { name, version } : undefined;
}

function firstFound(configured: Map<string, AgentSettings>, where: Where): string {
  const found = BUILT_IN.find(({ name }) => isOnThisMachine(name, where));
  return found?.name ?? [...configured.keys()][0] ?? "opencode";
}

/** An optional agent's name proves nothing, since users gave it to programs of their own before it was known. */
function dialectOf(name: string, command: string[]): DialectName {
  const isRun = ({ name, command: [program], optional }: KnownAgent<DialectName>): boolean =>
    program === basename(command[0] ?? "") ||
    (optional === true && command.some((word) => word.replace(/(?<=.)@.*/, "") === testedRelease(name)?.name));
  return (BUILT_IN.find((agent) => agent.name === name) ?? TESTED.find(isRun))?.name ?? "generic";
}

function startOf({ command, pinned }: KnownAgent, where: Where): Pick<AcpAgent, "command" | "fetched"> {
  const [program, ...args] = command;
  if (findProgram(program, where)) return { command: [program, ...args] };
  return { command: ["npx", "--yes", pinned, ...args], fetched: pinned };
}

function whyUnknown(name: string, settings: Settings): string {
  const quoted = JSON.stringify(name);
  if (settings.agents[name]) return `The agent ${quoted} has no command. Give it a "command" in the settings.`;
  return `There is no agent named ${quoted}. The agents are ${agentNames(settings).join(", ")}.`;
}
