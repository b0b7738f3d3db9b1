import { printable } from "../../../lifecycle/failures/printable.js";
import type { Checkup, Diagnosis } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { print, printJson, stdout } from "../output.js";
import { indent, oneLine, wrap } from "../view/text.js";

const CAVEAT =
  "Ready means that it opened a session. No prompt was sent, so a missing login, a bad key or a spent quota may " +
  "still show at the first one. To be sure: brood run --agent NAME Hello";

const COLORS = { ready: "green", faulty: "red", missing: "dim", unchecked: "yellow" } as const;

export const doctorCommand = new BroodCommand("doctor", "check that the agents are installed and start")
  .description("Start each installed agent and open a session. Sends no prompt, and downloads no agent.")
  .argument("[agent...]", "the agents to check (default: the built-in and configured ones)")
  .json()
  .examples("brood doctor", "brood doctor claude codex")
  .action(async (named: string[], { json }: JsonOptions) => {
    const checkup = await ask("doctor", { agents: named });
    const bad: Diagnosis["status"][] = named.length > 0 ? ["faulty", "missing"] : ["faulty"];
    const statuses = checkup.agents.map(({ status }: Diagnosis) => status);
    if (statuses.some((status) => bad.includes(status)) || statuses.every((status) => status === "missing")) {
      process.exitCode = EXIT_CODES.failed;
    }
    await (json ? printJson(records(checkup)) : print(describe(checkup)));
  });

function records({ agents, sandbox, problems }: Checkup): object[] {
  return [
    ...agents.map((agent: Diagnosis) => ({ type: "agent", ...agent })),
    ...(sandbox ? [{ type: "sandbox", ...sandbox }] : []),
    ...problems.map((message: string) => ({ type: "problem", message })),
  ];
}

function describe({ agents, sandbox, problems }: Checkup): string {
  const anyReady = agents.some(({ status }: Diagnosis) => status === "ready");
  const sections = [
    agents.map(describeAgent),
    sandbox ? wrap(printable(sandbox.message ?? "--sandbox works here."), stdout.columns) : [],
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
