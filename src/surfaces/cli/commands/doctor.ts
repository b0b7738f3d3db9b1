import type { Command } from "commander";
import { printable } from "../../../lifecycle/failures/printable.js";
import type { Api, Checkup, Diagnosis } from "../../../supervisor/api.js";
import { type Link, withLink } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { examples, type JsonOption, jsonOption } from "../options.js";
import { print, printJson, stdout } from "../output.js";
import { indent, oneLine, wrap } from "../view/text.js";

const CAVEAT =
  "Ready means that it opened a session. No prompt was sent, so a missing login, a bad key or a spent quota may " +
  "still show at the first one. To be sure: brood run --agent NAME Hello";

const COLORS = { ready: "green", faulty: "red", missing: "dim", unchecked: "yellow" } as const;

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .summary("check that the agents are installed and start")
    .description("Start each installed agent and open a session. Sends no prompt, and downloads no agent.")
    .argument("[agent...]", "the agents to check (default: the built-in and configured ones)")
    .addOption(jsonOption())
    .addHelpText("after", examples("brood doctor", "brood doctor claude codex"))
    .action(check);
}

async function check(named: string[], { json }: JsonOption): Promise<void> {
  const checkup = await withLink((link: Link) => link.persist((api: Api) => api.doctor({ agents: named })));
  const bad: Diagnosis["status"][] = named.length > 0 ? ["faulty", "missing"] : ["faulty"];
  const statuses = checkup.agents.map(({ status }: Diagnosis) => status);
  if (statuses.some((status) => bad.includes(status)) || statuses.every((status) => status === "missing")) {
    process.exitCode = EXIT_CODES.failed;
  }
  await (json ? printJson(records(checkup)) : print(describe(checkup)));
}

function records({ agents, problems }: Checkup): object[] {
  return [
    ...agents.map((agent: Diagnosis) => ({ type: "agent", ...agent })),
    ...problems.map((message: string) => ({ type: "problem", message })),
  ];
}

function describe({ agents, problems }: Checkup): string {
  const anyReady = agents.some(({ status }: Diagnosis) => status === "ready");
  const sections = [
    agents.map(describeAgent),
    problems.map((problem: string) => `${stdout.colors.yellow("problem:")} ${printable(problem)}`),
    anyReady ? wrap(CAVEAT, stdout.columns) : [],
  ];
  return sections.flatMap((lines: string[]) => lines.join("\n") || []).join("\n\n");
}

function describeAgent({ name, status, version, model, message, hint }: Diagnosis): string {
  const facts = oneLine([version, model].filter(Boolean).join(", "));
  const heading = `${oneLine(name)}: ${stdout.colors[COLORS[status]](status)}${facts && ` (${facts})`}`;
  const details = [message, hint].flatMap((text) => (text ? wrap(printable(text), stdout.columns - 2) : []));
  return [heading, ...details.map((line: string) => indent(line))].join("\n");
}
