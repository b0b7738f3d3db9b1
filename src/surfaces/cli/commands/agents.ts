import type { Command } from "commander";
import type { AgentListing } from "../../../config/catalog.js";
import type { Api } from "../../../supervisor/api.js";
import { type Link, withLink } from "../daemon-link.js";
import { examples, type JsonOption, jsonOption } from "../options.js";
import { print, printJson, stderr, stdout, tell } from "../output.js";
import { indent, oneLine, table, wrap } from "../view/text.js";

export function addAgents(program: Command): void {
  program
    .command("agents")
    .summary("list the agents that can be run")
    .description(
      "List the built-in agents, those in the settings, and the definitions in .brood/agents, .claude/agents and .opencode/agents.",
    )
    .addOption(jsonOption())
    .addHelpText("after", examples("brood agents", 'brood run --agent reviewer "Review the last commit"'))
    .action(list);
}

async function list({ json }: JsonOption): Promise<void> {
  const { agents, problems } = await withLink((link: Link) => link.persist((api: Api) => api.agents({})));
  if (json) await printJson(agents);
  else await print([agentTable(agents), ...agents.flatMap(unhonouredIn)].join("\n\n"));
  for (const { file, message } of problems) {
    tell(`${stderr.colors.yellow("warning:")} ${oneLine(`${file}: ${message}`)}`);
  }
}

function agentTable(agents: AgentListing[]): string {
  const heading = ["NAME", "FROM", "RUNS ON", "MODEL", "NOTE", "DESCRIPTION"];
  const rows = agents.map(({ name, source, runsOn, model, readOnly, installed, description }: AgentListing) => {
    const note = [readOnly && "read-only", !installed && "via npx"].filter(Boolean).join(", ");
    const cells = [name, source, runsOn, model, note, description?.split(/\n\n|<example>/)[0]];
    return cells.map((cell: string | undefined) => oneLine(cell ?? ""));
  });
  return table([heading.map((title: string) => stdout.colors.dim(title)), ...rows], stdout.columns);
}

function unhonouredIn({ name, file, unhonoured = [] }: AgentListing): string[] {
  if (unhonoured.length === 0) return [];
  const lines = unhonoured.flatMap((phrase: string) => wrap(oneLine(phrase), stdout.columns - 2));
  return [`${oneLine(`Not honoured in ${name} (${file}):`)}\n${indent(lines.join("\n"))}`];
}
