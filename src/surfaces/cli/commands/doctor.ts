import type { Abilities } from "../../../agents/acp/abilities.js";
import { oneLine, printable } from "../../../failures/printable.js";
import type { Checkup, Diagnosis } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { print, printJson, stdout } from "../output.js";
import { indent, wrap } from "../view/text.js";

const CAVEAT =
  "Ready means that it opened a session. No prompt was sent, so a missing login, a bad key or a spent quota may " +
  "still show at the first one. To be sure: brood run --agent NAME Hello";

/** Each ability's name, and what broodkit does without it. */
const WITHOUT: Record<keyof Abilities, [name: string, instead: string]> = {
  resume: ["resuming", "a follow-up gets a digest of the transcript"],
  fork: ["forking", "a fork gets a digest of the transcript"],
  close: ["closing", "with --share, a session lasts as long as its process"],
  systemPrompt: ["system prompt", "instructions go in the first prompt, unless its dialect has a better place"],
  models: ["model list", "--model is passed on, and fails the run if it is refused"],
  effort: ["effort", "--effort cannot be honoured"],
  images: ["images", "a run with an image attached fails"],
  embeddedFiles: ["embedded files", "an attached file is given as a link"],
  mcpOverHttp: ["MCP over HTTP", "delegation goes through a relay, and such a server in --mcp-config fails the run"],
  mcpOverSse: ["MCP over SSE", "such a server in --mcp-config fails the run"],
};

const GENERIC =
  "It has no dialect. Permissions hold only as far as it asks, an error that it words as an answer counts as one, " +
  "and a silent wait for its provider ends at the stall limit.";

const COLORS = { ready: "green", faulty: "red", missing: "dim", unchecked: "yellow" } as const;

export const doctorCommand = new BroodCommand("doctor", "check that the agents are installed and start")
  .description("Start each installed agent and open a session. Sends no prompt, and downloads no agent.")
  .argument("[agent...]", "the agents to check, with what each supports (default: the built-in and configured ones)")
  .json()
  .examples("brood doctor", "brood doctor claude codex")
  .action(async (named: string[], { json }: JsonOptions) => {
    const checkup = await ask("doctor", { agents: named });
    const bad: Diagnosis["status"][] = named.length > 0 ? ["faulty", "missing"] : ["faulty"];
    const statuses = checkup.agents.map(({ status }) => status);
    if (statuses.some((status) => bad.includes(status)) || statuses.every((status) => status === "missing")) {
      process.exitCode = EXIT_CODES.failed;
    }
    await (json ? printJson(records(checkup)) : print(describe(checkup, named.length > 0)));
  });

function records({ agents, sandbox, problems }: Checkup): object[] {
  return [
    ...agents.map((agent) => ({ type: "agent", ...agent })),
    ...(sandbox ? [{ type: "sandbox", ...sandbox }] : []),
    ...problems.map((message) => ({ type: "problem", message })),
  ];
}

function describe({ agents, sandbox, problems }: Checkup, inDetail: boolean): string {
  const anyReady = agents.some(({ status }) => status === "ready");
  const sections = [
    agents.flatMap((agent) => [describeAgent(agent), ...(inDetail ? describeAbilities(agent) : [])]),
    sandbox ? wrap(printable(sandbox.message ?? "--sandbox works here."), stdout.columns) : [],
    problems.map((problem) => `${stdout.colors.yellow("problem:")} ${printable(problem)}`),
    anyReady ? wrap(CAVEAT, stdout.columns) : [],
  ];
  return sections.flatMap((lines) => lines.join("\n") || []).join("\n\n");
}

function describeAgent({ name, status, version, model, message, hint }: Diagnosis): string {
  const facts = oneLine([version, model].filter(Boolean).join(", "));
  const heading = `${oneLine(name)}: ${stdout.colors[COLORS[status]](status)}${facts && ` (${facts})`}`;
  const details = [message, hint].flatMap((text) => (text ? wrap(printable(text), stdout.columns - 2) : []));
  return [heading, ...details.map((line) => indent(line))].join("\n");
}

function describeAbilities({ supports, dialect }: Diagnosis): string[] {
  if (!supports) return [];
  const keys = Object.keys(WITHOUT) as (keyof Abilities)[];
  const had = keys.filter((key) => supports[key]).map((key) => WITHOUT[key][0]);
  const lines = [
    ...(had.length > 0 ? [`Supports ${had.join(", ")}.`] : []),
    ...keys.filter((key) => !supports[key]).map((key) => `No ${WITHOUT[key].join(": ")}.`),
    ...(dialect === "generic" ? [GENERIC] : []),
  ];
  return lines.flatMap((line) => wrap(line, stdout.columns - 2)).map((line) => indent(line));
}
