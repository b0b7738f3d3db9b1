import { BroodError, printable } from "../failures/index.js";
import { type AcpAgent, agentNames, findAgent, installedNames, isBuiltIn, isKnown, isOnThisMachine } from "./agents.js";
import type { Definition } from "./definition-file.js";
import { loadDefinitions, type Problem, type Where } from "./definitions.js";
import type { Settings } from "./settings.js";
import type { ToolLimit } from "./tool-limits.js";

export interface AgentListing {
  name: string;
  source: "built-in" | "settings" | "definition";
  /** False when its program, or that of the agent that it runs on, is not on the PATH. */
  installed: boolean;
  /** Known from the ACP registry, and run by no test. */
  untried?: true;
  description?: string;
  file?: string;
  runsOn?: string;
  model?: string;
  readOnly?: boolean;
  unhonoured?: string[];
}

export interface ChosenAgent {
  /** As it was asked for: a definition's own name, not its runner's. */
  name: string;
  runner: AcpAgent;
  model?: string;
  instructions?: string;
  readOnly: boolean;
  limits?: ToolLimit[];
  isolated?: boolean;
  sandboxed?: boolean;
  /** For the user: what a definition asks for and does not get. */
  notes: string[];
}

/** Everything that can be run by name. What cannot is a problem. */
export function listAgents(settings: Settings, where: Where): { agents: AgentListing[]; problems: Problem[] } {
  const { definitions, problems } = loadDefinitions(where);
  const attempt = (file: string, list: () => AgentListing): AgentListing[] => {
    try {
      return [list()];
    } catch (error) {
      if (!(error instanceof BroodError)) throw error;
      problems.push({ file, message: error.message });
      return [];
    }
  };
  const others = installedNames(where).filter((name) => !definitionNamed(name, definitions));
  const names = [...new Set([...agentNames(settings), ...others])];
  const agents = [
    ...names.flatMap((name) => attempt("settings", () => listAgent(name, settings, where))),
    ...definitions.flatMap((found) => attempt(found.file, () => listDefinition(found, settings, where))),
  ];
  return { agents, problems };
}

/** What a name stands for, or with no name the default. A built-in or configured agent reads no definition. */
export function chooseAgent(settings: Settings, asked: string | undefined, where: Where): ChosenAgent {
  const name = asked ?? settings.defaultAgent;
  if (name === undefined || agentNames(settings).includes(name)) return plainAgent(settings, name, where);
  const { definitions, problems } = loadDefinitions(where);
  const definition = definitionNamed(name, definitions);
  const hasTheName = ({ file }: Problem) => file.replace(/\.(?:agent|chatmode)\.md$/, ".md").endsWith(`/${name}.md`);
  const broken = problems.filter(hasTheName);
  const notes = broken.map(({ file, message }) => printable(`${file} cannot be used: ${message}`));
  // A definition that cannot be read keeps its name: it may have been read-only.
  if (!definition && broken.length === 0 && isKnown(name)) return plainAgent(settings, name, where);
  if (!definition) throw new BroodError("usage", notes[0] ?? whyUnknown(name, listAgents(settings, where)));
  const { file, instructions, readOnly, limits, isolated, sandboxed, unenforceable } = definition;
  if (unenforceable) {
    const cause = `${file} sets a limit that cannot be enforced: ${unenforceable.join("; ")}.`;
    throw new BroodError("refused", printable(`${cause} Correct it, or take it out.`));
  }
  const { unhonoured, ...placed } = place(definition, settings, where);
  notes.push(...unhonouredNotes({ file, unhonoured }));
  return { name, ...placed, ...(instructions && { instructions }), readOnly, limits, isolated, sandboxed, notes };
}

/** One sentence that names what a definition asks for and does not get, or none. */
export function unhonouredNotes({ file, unhonoured = [] }: Pick<AgentListing, "file" | "unhonoured">): string[] {
  return unhonoured.length > 0 ? [printable(`Not honoured in ${file}: ${unhonoured.join("; ")}.`)] : [];
}

function plainAgent(settings: Settings, name: string | undefined, where: Where): ChosenAgent {
  const runner = findAgent(settings, name, where);
  return { name: runner.name, runner, ...(runner.model && { model: runner.model }), readOnly: false, notes: [] };
}

function definitionNamed(name: string, definitions: Definition[]): Definition | undefined {
  return definitions.find((each) => each.name === name) ?? definitions.find(({ title }) => title === name);
}

function listAgent(name: string, settings: Settings, where: Where): AgentListing {
  const { fetched, install, untried, model } = findAgent(settings, name, where);
  const source = isKnown(name) && !settings.agents[name]?.command ? "built-in" : "settings";
  return { name, source, installed: !(fetched ?? install), ...(untried && { untried }), ...(model && { model }) };
}

function listDefinition(definition: Definition, settings: Settings, where: Where): AgentListing {
  const { name, description, file, readOnly } = definition;
  if (agentNames(settings).includes(name)) {
    const holder = isBuiltIn(name) ? "a built-in agent" : "an agent in the settings";
    throw new BroodError("usage", `the name ${name} belongs to ${holder}; give this definition another`);
  }
  const { runner, ...placed } = place(definition, settings, where);
  const about = { ...(description && { description }), file, runsOn: runner.name, readOnly };
  return { name, source: "definition", installed: !(runner.fetched ?? runner.install), ...about, ...placed };
}

type Placed = { runner: AcpAgent; model?: string; unhonoured: string[] };

/** A vendor's name for a model means nothing to another vendor's agent. */
function place(definition: Definition, settings: Settings, where: Where): Placed {
  const { prefers, model: wanted } = definition;
  const runner = runnerOf(definition, settings, where);
  const foreign = wanted !== undefined && prefers !== undefined && runner.dialect !== prefers;
  const model = foreign ? runner.model : (wanted ?? runner.model);
  const dropped = foreign ? [`model (${wanted} is for ${prefers}, and this runs on ${runner.name})`] : [];
  return { runner, ...(model && { model }), unhonoured: [...dropped, ...definition.unhonoured] };
}

function runnerOf({ name, agent, prefers }: Definition, settings: Settings, where: Where): AcpAgent {
  const names = agentNames(settings);
  if (agent && !names.includes(agent) && !isKnown(agent)) {
    const fault = `${name} is to run on ${JSON.stringify(agent)}, but its "agent" must be one of ${names.join(", ")}.`;
    throw new BroodError("usage", printable(fault));
  }
  const preferred = prefers && (settings.agents[prefers] || isOnThisMachine(prefers, where)) ? prefers : undefined;
  // The default may itself be a definition, which cannot carry one out.
  const { defaultAgent: wanted = "" } = settings;
  const isAgent =
    names.includes(wanted) || (isKnown(wanted) && !definitionNamed(wanted, loadDefinitions(where).definitions));
  const defaultAgent = isAgent ? wanted : undefined;
  return findAgent({ ...settings, defaultAgent }, agent ?? preferred, where);
}

function whyUnknown(name: string, { agents, problems }: ReturnType<typeof listAgents>): string {
  const known = agents.map((agent) => agent.name).join(", ");
  const more = problems.length > 0 ? " `brood agents` names others that cannot be used." : "";
  return printable(`There is no agent named ${JSON.stringify(name)}. The agents are ${known}.${more}`);
}
