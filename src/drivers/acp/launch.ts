import { statSync } from "node:fs";
import { type InitializeResponse, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../../config/agents.js";
import { fail } from "../../failures/describe.js";
import { codeOf, messageOf, RunFailure } from "../../failures/errors.js";
import type { Failure } from "../../failures/failure.js";
import { abortable, within } from "../../lifecycle/clock.js";
import { version } from "../../package.js";
import type { Processes } from "../../process/processes.js";
import { Connection, describeExit } from "./connection.js";
import type { Dialect, Launch } from "./dialect.js";
import { DIALECTS } from "./dialects/index.js";

const HANDSHAKE_LIMIT = 60_000;
/** npx may have to download the agent first. */
const FETCHING_LIMIT = 300_000;
const ATTEMPTS = 3;

export interface Launched {
  connection: Connection;
  dialect: Dialect;
  agent: InitializeResponse;
}

/** Starts the agent's process on the seat's scope, greets it, and lets `openSession` finish the handshake in time. */
export async function launch<Opened>(
  processes: Processes,
  agent: AcpAgent,
  context: Launch,
  openSession: (launched: Launched) => Promise<Opened>,
): Promise<Opened> {
  const { seat } = context;
  const { cwd } = seat.child.spec;
  const limit = agent.fetched ? FETCHING_LIMIT : HANDSHAKE_LIMIT;
  for (let attempt = 1; ; attempt++) {
    const dialect = await DIALECTS[agent.dialect](context);
    seat.scope.signal.throwIfAborted();
    const command = [...agent.command, ...(dialect.args ?? [])];
    const tree = processes.start({ command, cwd, env: { ...context.env, ...dialect.env } });
    seat.scope.defer(() => tree.end());
    const connection = new Connection(tree);
    const handshake = greet(connection, dialect).then((greeting) =>
      openSession({ connection, dialect, agent: greeting }),
    );
    try {
      if (await within(seat.clock, limit, abortable(handshake, seat.scope.signal))) return await handshake;
      throw new Error(`it did not finish the handshake within ${limit / 1000} s`);
    } catch (error) {
      if (error instanceof RunFailure) throw error;
      const passing = connection.loss && dialect.isPassing?.(connection.stderrTail.join("\n"));
      if (!passing || attempt === ATTEMPTS) throw new RunFailure(launchFailure(agent, cwd, connection, error));
    }
  }
}

async function greet(connection: Connection, dialect: Dialect): Promise<InitializeResponse> {
  const greeting = await connection.sdk.agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: dialect.clientCapabilities ?? {},
    clientInfo: { name: "broodkit", version: version() },
  });
  if (greeting.protocolVersion === PROTOCOL_VERSION) return greeting;
  const message = `The agent speaks version ${greeting.protocolVersion} of ACP, and broodkit version ${PROTOCOL_VERSION}.`;
  throw new RunFailure(fail("protocol", message));
}

function launchFailure(
  { name, command }: AcpAgent,
  cwd: string,
  { loss, stderrTail }: Connection,
  error: unknown,
): Failure {
  const exit = loss && "exit" in loss ? loss.exit : undefined;
  if (codeOf(exit?.error) === "ENOENT") {
    if (!statSync(cwd, { throwIfNoEntry: false })) {
      return fail(
        "launch",
        `The directory ${cwd} no longer exists.`,
        "Create it again, or start a new child elsewhere.",
      );
    }
    return fail(
      "launch",
      `The program ${command[0]} was not found.`,
      `Install it, or correct the command of ${name} in the settings.`,
    );
  }
  const cause = exit && !exit.error ? `it ${describeExit(exit)}` : messageOf(exit?.error ?? error);
  return fail("launch", [`Could not start ${name}: ${cause}.`, ...stderrTail].join("\n"));
}
