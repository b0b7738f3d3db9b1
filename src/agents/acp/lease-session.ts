import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../../config/agents.js";
import { knownAgent } from "../../config/known-agents.js";
import { type RunContext, within } from "../../lifecycle/index.js";
import type { Processes } from "../../system/processes.js";
import type { Dialect, Launch } from "./dialect.js";
import { type Handshake, openSession } from "./handshake.js";
import { type AgentProcess, type Launched, launch } from "./launch.js";
import { broodServer, checkServers, type ToolAccess } from "./mcp-servers.js";
import type { Lease, LeaseRequest, Pool, SessionFootprint } from "./process-pool.js";

const CLOSE_LIMIT = 1000;
/** These differ from one shell command to the next, and say nothing of what an agent would do. */
const INCIDENTAL = ["_", "OLDPWD", "PWD", "SHLVL"];

/** A session that is kept open in its process, which still has the token that it was given. */
interface Warm {
  handshake: Handshake;
  token: string | undefined;
}

export type AgentPool = Pool<AgentProcess, Warm>;

export interface LeaseOptions extends Omit<Launch, "context" | "scope"> {
  processes: Processes;
  pool: AgentPool;
  agent: AcpAgent;
  /** Where the process is started. */
  cwd: string;
  mcpServers: McpServer[];
  /** A level of reasoning, in the agent's own word. */
  effort?: string;
  /** Opens the delegation tools to this child, as its agent needs them. Absent if it gets none. */
  delegate:
    | ((dialect: Pick<Dialect, "callLimit" | "aliases">, token: string | undefined) => Promise<ToolAccess>)
    | undefined;
  /** Present if it may share a process: with the children whose permissions are these too. */
  share: object | undefined;
  /** Asked at the session's release: for how many milliseconds it is to stay warm. */
  keepFor(): number;
}

export interface LeasedSession extends Launched, Warm {
  /** Set once it has had a turn. Until then it is not worth keeping. */
  used: boolean;
}

/** Leases a session for as long as the run lasts: the one that the child left warm, or one that is opened now. */
export function leaseSession(
  context: RunContext,
  options: LeaseOptions,
  earlier: Parameters<typeof openSession>[2],
): Promise<LeasedSession> {
  const open = async (launched: Launched, warm: Warm | undefined): Promise<LeasedSession> => {
    const can = launched.agent.agentCapabilities ?? {};
    checkServers(options.mcpServers, can);
    const access = await options.delegate?.(launched.dialect, warm?.token);
    const servers = [...options.mcpServers, ...(access ? [broodServer(access, can)] : [])];
    const handshake: Handshake = warm
      ? { ...warm.handshake, restored: earlier && "resumed" }
      : await openSession(launched, context, earlier, servers, options);
    return { ...launched, handshake, token: access?.token, used: warm !== undefined };
  };
  const source = { ...options, request: leaseRequest(context, options) };
  return launch(
    source,
    options.agent,
    { ...options, context, mayShare: options.share !== undefined },
    open,
    (lease, leased) => releaseSession(context, lease, leased, options.keepFor()),
  );
}

async function releaseSession(
  context: RunContext,
  lease: Lease<AgentProcess, Warm>,
  leased: LeasedSession,
  ms: number,
): Promise<void> {
  const { connection, agent, handshake, token, used } = leased;
  const close = async (): Promise<void> => {
    if (!lease.shared || !agent.agentCapabilities?.sessionCapabilities?.close) return;
    const closing = connection.sdk.agent.request("session/close", { sessionId: handshake.id });
    if (!(await within(context.clock, CLOSE_LIMIT, closing).catch(() => false))) lease.retire();
  };
  // A session that ignored its cancel can be stopped only with its process, which its siblings still need.
  if (!connection.alive || connection.isPrompting(handshake.id)) lease.retire();
  else if (ms > 0 && used) return lease.release({ session: { handshake, token }, ms, close });
  await close();
  return lease.release();
}

function leaseRequest(
  { child }: RunContext,
  { agent, env, cwd, share, mcpServers, delegate, mustAsk, readOnly, standing }: LeaseOptions,
): LeaseRequest {
  const variables = Object.entries(env).filter(([name]) => !INCIDENTAL.includes(name));
  const isLocal = agent.command.some(
    (word, at) => !isAbsolute(word) && (at > 0 || word.includes("/")) && existsSync(join(cwd, word)),
  );
  const facts = [
    agent.command,
    agent.dialect,
    variables.sort(),
    isLocal && cwd,
    mustAsk,
    readOnly,
    share ?? [mcpServers, standing],
  ];
  const sharing = knownAgent(agent.dialect)?.sharing;
  const footprint = { cwd: child.spec.cwd, hasMcpServers: mcpServers.length > 0 || delegate !== undefined };
  const clashes = (other: SessionFootprint): boolean =>
    other.cwd === footprint.cwd && (other.hasMcpServers || footprint.hasMcpServers);
  return {
    child: child.id,
    key: createHash("sha256").update(JSON.stringify(facts)).digest("hex"),
    share: share !== undefined && sharing !== "never" && ((others) => !(sharing && others.some(clashes))),
    footprint,
  };
}
