import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { knownAgent } from "../../config/known-agents.js";
import { type Clock, type RunContext, within } from "../../lifecycle/index.js";
import type { Dialect } from "./dialect.js";
import { type Handshake, openSession, type Wanted } from "./handshake.js";
import { type AgentProcess, type Launched, launch, type Program } from "./launch.js";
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
type AgentLease = Lease<AgentProcess, Warm>;

export interface LeaseOptions extends Omit<Program, "context">, Pick<Wanted, "earlier" | "effort"> {
  pool: AgentPool;
  /** Opens the delegation tools to this child, as its agent needs them. Absent if it gets none. */
  delegate?(dialect: Pick<Dialect, "callLimit" | "aliases">, token: string | undefined): Promise<ToolAccess>;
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
export function leaseSession(context: RunContext, options: LeaseOptions): Promise<LeasedSession> {
  const open = async (launched: Launched, warm: Warm | undefined): Promise<LeasedSession> => {
    const can = launched.agent.agentCapabilities ?? {};
    checkServers(options.mcpServers, can);
    const access = await options.delegate?.(launched.dialect, warm?.token);
    const servers = [...options.mcpServers, ...(access ? [broodServer(access, can)] : [])];
    const handshake: Handshake = warm
      ? { ...warm.handshake, restored: options.earlier && "resumed" }
      : await openSession(launched, context, { ...options, mcpServers: servers });
    return { ...launched, handshake, token: access?.token, used: warm !== undefined };
  };
  const request = leaseRequest(context, options);
  const program = { ...options, context, request, mayShare: options.share !== undefined };
  return launch(program, open, (lease, leased) => giveBack(lease, leased, context.clock, options.keepFor()));
}

async function giveBack(lease: AgentLease, leased: LeasedSession, clock: Clock, ms: number): Promise<void> {
  const { connection, agent, handshake, token, used } = leased;
  const close = async (): Promise<void> => {
    if (!lease.shared || !agent.agentCapabilities?.sessionCapabilities?.close) return;
    const closing = connection.sdk.agent.request("session/close", { sessionId: handshake.id });
    if (!(await within(clock, CLOSE_LIMIT, closing).catch(() => false))) lease.retire();
  };
  // A session that ignored its cancel can be stopped only with its process, which its siblings still need.
  if (!connection.alive || connection.isPrompting(handshake.id)) lease.retire();
  else if (ms > 0 && used) return lease.release({ session: { handshake, token }, ms, close });
  await close();
  return lease.release();
}

function leaseRequest({ child }: RunContext, options: LeaseOptions): LeaseRequest {
  const { agent, env, cwd, share, mcpServers, delegate, mustAsk, readOnly, standing } = options;
  const variables = Object.entries(env).filter(([name]) => !INCIDENTAL.includes(name));
  const isPath = (word: string, at: number): boolean => !isAbsolute(word) && (at > 0 || word.includes("/"));
  const isLocal = agent.command.filter(isPath).some((word) => existsSync(join(cwd, word)));
  const started = [agent.command, agent.dialect, variables.sort(), isLocal && cwd];
  const { sharing, trustsByPath } = knownAgent(agent.dialect) ?? {};
  const worktree = trustsByPath && options.original !== child.spec.cwd && child.spec.cwd;
  const facts = [...started, worktree, mustAsk, readOnly, options.restraints, share ?? [mcpServers, standing]];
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
