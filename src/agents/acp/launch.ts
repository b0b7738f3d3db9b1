import { statSync } from "node:fs";
import { type InitializeResponse, type McpServer, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../../config/agents.js";
import { abortable, codeOf, messageOf, RunFailure, runFailure, within } from "../../lifecycle/index.js";
import { version } from "../../package.js";
import { withDirectLoopback } from "../../system/environment.js";
import type { Processes } from "../../system/processes.js";
import { describeExit } from "../../system/tree.js";
import { Connection, type Loss } from "./connection.js";
import { type Dialect, type Launch, loadDialect } from "./dialect.js";
import type { Lease, LeaseRequest, Pool } from "./process-pool.js";

const HANDSHAKE_LIMIT = 60_000;
/** npx may have to download the agent first. */
const FETCHING_LIMIT = 300_000;
const ATTEMPTS = 3;
/** Closing a session, and then ending the process, which has limits of its own. */
const RELEASE_LIMIT = 5000;

/** By its folder, the start that creates an agent's database. The file is there long before its tables are. */
const firstStarts = new Map<string, Promise<unknown>>();

/** An agent's process, with the dialect as it stands for one session. */
export interface Launched {
  connection: Connection;
  dialect: Dialect;
  agent: InitializeResponse;
}

export interface AgentProcess {
  connection: Connection;
  dialect: Dialect;
  initialized: Promise<InitializeResponse>;
}

/** What to start, and where. */
export interface Program extends Omit<Launch, "scope"> {
  agent: AcpAgent;
  processes: Processes;
  /** Where the process is started. A session has a directory of its own. */
  cwd: string;
  mcpServers: McpServer[];
}

/**
 * Leases the agent's process for a run, and lets `openSession` finish the handshake in time. `release` is how the
 * lease is given back once there is a session.
 */
export async function launch<Session, Opened>(
  options: Program & { pool: Pool<AgentProcess, Session>; request: LeaseRequest },
  openSession: (launched: Launched, warm: Session | undefined) => Promise<Opened>,
  release: (lease: Lease<AgentProcess, Session>, opened: Opened) => Promise<void> = (lease) => lease.release(),
): Promise<Opened> {
  const { context, agent, pool, request } = options;
  const { signal } = context.scope;
  const limit = agent.fetched ? FETCHING_LIMIT : HANDSHAKE_LIMIT;
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    let opened: Opened | undefined;
    const lease = pool.lease(request, (scope, died) => start({ ...options, scope }, died));
    context.scope.defer(() => (opened ? release(lease, opened) : lease.release()), RELEASE_LIMIT);
    const { connection, dialect: first, initialized } = await abortable(lease.process, signal);
    const own = { ...options, scope: context.scope };
    const dialect = lease.fresh ? first : (first.forSession?.(own) ?? (await loadDialect(agent.dialect, own)));
    const handshake = initialized.then((response) => openSession({ connection, dialect, agent: response }, lease.warm));
    try {
      const inTime = await within(context.clock, limit, abortable(handshake, signal));
      if (!inTime) throw new Error(`it did not finish the handshake within ${limit / 1000} s`);
      opened = await handshake;
      return opened;
    } catch (error) {
      if (error instanceof RunFailure || signal.aborted) throw error;
      lease.retire();
      const transient = connection.loss && (!lease.fresh || dialect.isTransient?.(connection.stderrTail.join("\n")));
      // The stderr of a process that has had sessions can hold their prompts.
      const tail = (lease.fresh && !lease.shared) || !dialect.privateStderr ? connection.stderrTail : [];
      if (!transient || attempt === ATTEMPTS) throw launchFailure(options, connection.loss, tail, error);
    }
  }
}

async function start(setup: Program & Launch, died: () => void): Promise<AgentProcess> {
  const { agent, processes, cwd, mcpServers } = setup;
  const dialect = await loadDialect(agent.dialect, setup);
  const { database } = dialect;
  const first = database && firstStarts.get(database.folder);
  if (first) await abortable(first, setup.scope.signal);
  setup.scope.signal.throwIfAborted();
  const command = [...agent.command, ...(dialect.args ?? [])];
  const plain = { command, cwd, env: withDirectLoopback({ ...setup.env, ...dialect.env, PWD: cwd }) };
  const reads = mcpServers.flatMap((server) => ("command" in server ? [server.command, ...server.args] : []));
  const variables = Object.keys({ ...agent.env, ...dialect.env });
  const needs = { dialect: agent.dialect, fetched: Boolean(agent.fetched), reads, variables };
  const tree = processes.start(setup.confine?.(plain, setup.scope, needs) ?? plain);
  setup.scope.defer(() => tree.end());
  const connection = new Connection(tree);
  void connection.sdk.closed.then(died);
  const initialized = initialize(connection, dialect);
  initialized.catch(died);
  if (database && !database.exists && !first) firstStarts.set(database.folder, Promise.allSettled([initialized]));
  return { connection, dialect, initialized };
}

async function initialize(connection: Connection, dialect: Dialect): Promise<InitializeResponse> {
  const response = await connection.sdk.agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: { elicitation: { form: {} }, ...dialect.clientCapabilities },
    clientInfo: { name: "broodkit", version: version() },
  });
  if (response.protocolVersion === PROTOCOL_VERSION) return response;
  const message = `The agent speaks version ${response.protocolVersion} of ACP, and broodkit version ${PROTOCOL_VERSION}.`;
  throw runFailure("protocol", message);
}

function launchFailure({ agent, cwd }: Program, loss: Loss | undefined, stderr: string[], error: unknown): RunFailure {
  const exit = loss && "exit" in loss ? loss.exit : undefined;
  if (codeOf(exit?.error) !== "ENOENT") {
    const cause = exit && !exit.error ? `it ${describeExit(exit)}` : messageOf(exit?.error ?? error);
    return runFailure("launch", [`Could not start ${agent.name}: ${cause}.`, ...stderr].join("\n"));
  }
  if (!statSync(cwd, { throwIfNoEntry: false })) {
    const hint = "Create it again, or start a new child elsewhere.";
    return runFailure("launch", `The directory ${cwd} no longer exists.`, hint);
  }
  const hint = `Install it, or correct the command of ${agent.name} in the settings.`;
  return runFailure("launch", `The program ${agent.command[0]} was not found.`, hint);
}
