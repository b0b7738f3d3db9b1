import { basename } from "node:path";
import type { Environment } from "../lifecycle/driver.js";
import { BroodError } from "../lifecycle/failures/errors.js";
import { findProgram } from "./find-program.js";
import type { AgentSettings, Settings } from "./settings.js";

export type DialectName = NonNullable<AgentSettings["dialect"]>;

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
  const builtIn = builtInNamed(chosen) ?? builtInNamed(dialect);
  if (command) {
    const known = builtIn ?? BUILT_INS.find(({ program }) => program === basename(command[0] ?? ""));
    return { ...agent, command, dialect: dialect ?? known?.name ?? "generic" };
  }
  if (!builtIn) throw new BroodError("usage", whyUnknown(chosen, settings));
  const start = startOf(builtIn, { ...where, env: { ...where.env, ...env } });
  return { ...agent, ...start, dialect: dialect ?? builtIn.name };
}

/** The names that `findAgent` knows: the built-in ones, then those of the settings. */
export function agentNames(settings: Settings): string[] {
  return [...new Set([...BUILT_INS.map(({ name }) => name), ...Object.keys(settings.agents)])];
}

export function isBuiltIn(name: string): boolean {
  return builtInNamed(name) !== undefined;
}

/** Whether a built-in agent's ACP program, or its vendor's own, is on the PATH. */
export function isOnThisMachine(name: DialectName, where: Where): boolean {
  const builtIn = builtInNamed(name);
  return builtIn !== undefined && [builtIn.program, name].some((program) => findProgram(program, where));
}

/** The package, and its release, that a dialect is tested with. */
export function testedRelease(dialect: DialectName): { name: string; version: string } | undefined {
  const [, name, version] = /^(.+)@(.+)$/.exec(builtInNamed(dialect)?.pinned ?? "") ?? [];
  return name && version ? { name, version } : undefined;
}

interface BuiltIn {
  name: DialectName;
  program: string;
  args: string[];
  /** The release that npx fetches. */
  pinned: string;
}

/** In order of preference. Each name is also the vendor's own program, which for Claude and Codex is not the ACP one. */
const BUILT_INS: BuiltIn[] = [
  { name: "opencode", program: "opencode", args: ["acp"], pinned: "opencode-ai@1.19.5" },
  { name: "claude", program: "claude-agent-acp", args: [], pinned: "@agentclientprotocol/claude-agent-acp@0.101.0" },
  { name: "codex", program: "codex-acp", args: [], pinned: "@agentclientprotocol/codex-acp@2.13.0" },
  { name: "gemini", program: "gemini", args: ["--acp"], pinned: "@google/gemini-cli@0.72.0" },
];

function builtInNamed(name: string | undefined): BuiltIn | undefined {
  return BUILT_INS.find((builtIn) => builtIn.name === name);
}

function firstFound(configured: Map<string, AgentSettings>, where: Where): string {
  const found = BUILT_INS.find(({ name }) => isOnThisMachine(name, where));
  return found?.name ?? [...configured.keys()][0] ?? "opencode";
}

function startOf({ program, args, pinned }: BuiltIn, where: Where): Pick<AcpAgent, "command" | "fetched"> {
  if (findProgram(program, where)) return { command: [program, ...args] };
  return { command: ["npx", "--yes", pinned, ...args], fetched: pinned };
}

function whyUnknown(name: string, settings: Settings): string {
  const quoted = JSON.stringify(name);
  if (settings.agents[name]) return `The agent ${quoted} has no command. Give it a "command" in the settings.`;
  return `There is no agent named ${quoted}. The agents are ${agentNames(settings).join(", ")}.`;
}
