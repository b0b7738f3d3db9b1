import { type AcpAgent, howToInstall } from "../config/agents.js";
import { chooseAgent, listAgents } from "../config/catalog.js";
import type { Where as Place } from "../config/definitions.js";
import type { MayRead } from "../config/regular-file.js";
import type { Settings } from "../config/settings.js";
import type { ChosenAgent, Where } from "../features/feature.js";
import { BroodError, type Environment } from "../lifecycle/index.js";
import type { Supervisor } from "./call.js";

export type Catalog = ReturnType<typeof listAgents> & { promoteAfter?: number };

export function catalogIn(settings: Settings, where: Place): Catalog {
  return { ...listAgents(settings, where), promoteAfter: settings.promoteAfter };
}

/** The agents that could be run from a directory, this program's functions first. */
export function catalogOf(supervisor: Supervisor, cwd: string, env: Environment, mayRead?: MayRead): Catalog {
  const { home, functions, settings, originalDirectory } = supervisor;
  const catalog = catalogIn(settings(cwd, env), { cwd: originalDirectory(cwd), env, home, mayRead });
  const own = functions.map((name) => ({ name, source: "settings" as const, installed: true }));
  return { ...catalog, agents: [...own, ...catalog.agents.filter(({ name }) => !functions.includes(name))] };
}

export function choose(supervisor: Supervisor, asked: string | undefined, place: Where): ChosenAgent {
  const { cwd, env, settings, remote, mayRead, parent } = place;
  const { home, functions, originalDirectory } = supervisor;
  const where = { cwd: originalDirectory(cwd), env, home, mayRead };
  const name = asked ?? settings.defaultAgent;
  const isKnown = (): boolean => listAgents(settings, where).agents.some((agent) => agent.name === name);
  if (remote && name !== undefined && !isKnown()) return { name, runner: name, readOnly: false, notes: [] };
  if (name !== undefined && functions.includes(name)) return { name, runner: null, readOnly: false, notes: [] };
  try {
    const { runner, notes, ...chosen } = chooseAgent(settings, name, where);
    if (runner.install && !remote)
      throw new BroodError("usage", `${runner.name} is not installed. ${howToInstall(runner.install)}`);
    if (runner.untried) notes.push(untriedNote(runner, parent !== undefined));
    if (runner.fetched && !remote)
      notes.push(`${runner.name} is not installed, so it is run through npx as ${runner.fetched}.`);
    return { ...chosen, runner: runner.name, dialect: runner.dialect, notes };
  } catch (error) {
    if (!(error instanceof BroodError) || functions.length === 0) throw error;
    throw new BroodError(error.code, `${error.message} This program also has ${functions.join(", ")}.`);
  }
}

/** An agent that never asks would take a child past its parent's permissions, so only a person may choose one. */
function untriedNote({ name }: AcpAgent, byAgent: boolean): string {
  const untried = `${name} is untried: it may act without asking, or pass an error off as an answer.`;
  const entry = `"agents": { "${name}": {} }`;
  if (byAgent) throw new BroodError("usage", `${untried} Agents may start it once the settings have ${entry}.`);
  return `${untried} Put ${entry} in the settings to accept that.`;
}
