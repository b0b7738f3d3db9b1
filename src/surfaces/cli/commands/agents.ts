import { availableAgents } from "../../../config/agents.js";
import type { AgentListing } from "../../../config/catalog.js";
import { UNTRIED_AGENTS } from "../../../config/untried-agents.js";
import { oneLine } from "../../../failures/printable.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { print, printJson, stderr, stdout, tell } from "../output.js";
import { indent, table, warningOf, wrap } from "../view/text.js";

export const agentsCommand = new BroodCommand("agents", "list the agents that can be run")
  .description(
    "List the built-in agents, those in the settings, and the definitions in .brood/agents, .claude/agents, .opencode/agents and .github/agents.",
  )
  .option("--available", "list the known agents that are not installed, and how to install each")
  .json()
  .examples("brood agents", "brood agents --available", 'brood run --agent reviewer "Review the last commit"')
  .action(async ({ json, available }: JsonOptions & { available?: boolean }) => {
    if (available) return listAvailable(json);
    const { agents, problems } = await ask("agents", {});
    if (json) await printJson(agents);
    else await print([agentTable(agents), ...agents.flatMap(unhonouredIn)].join("\n\n"));
    for (const { file, message } of problems) tell(warningOf(`${file}: ${message}`, stderr));
  });

function listAvailable(json: boolean | undefined): Promise<void> {
  const agents = availableAgents({ env: process.env, cwd: "/" });
  if (json) return printJson(agents);
  const rows = agents.map(({ name, untried, install }) => [name, untried ? "untried" : "tested", install]);
  // A command that was cut to the terminal's width could not be copied.
  return print(table(["NAME", "NOTE", "INSTALL"], rows, { ...stdout, columns: Number.POSITIVE_INFINITY }));
}

function agentTable(agents: AgentListing[]): string {
  const rows = agents.map(({ name, source, runsOn, model, readOnly, installed, untried, description }) => {
    const absence = UNTRIED_AGENTS.some((agent) => agent.name === (runsOn ?? name)) ? "not installed" : "via npx";
    const note = [readOnly && "read-only", untried && "untried", !installed && absence].filter(Boolean).join(", ");
    const cells = [name, source, runsOn, model, note, description?.split(/\n\n|<example>/)[0]];
    return cells.map((cell) => oneLine(cell ?? ""));
  });
  return table(["NAME", "FROM", "RUNS ON", "MODEL", "NOTE", "DESCRIPTION"], rows, stdout);
}

function unhonouredIn({ name, file, unhonoured = [] }: AgentListing): string[] {
  if (unhonoured.length === 0) return [];
  const lines = unhonoured.flatMap((phrase) => wrap(oneLine(phrase), stdout.columns - 2));
  return [`${oneLine(`Not honoured in ${name} (${file}):`)}\n${indent(lines.join("\n"))}`];
}
