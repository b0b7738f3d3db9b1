import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../../config/agents.js";
import { within } from "../../lifecycle/clock.js";
import type { Seat } from "../../lifecycle/driver.js";
import type { Processes } from "../process/processes.js";
import type { Launch } from "./dialect.js";
import { TRAITS } from "./dialects/traits.js";
import { type Handshake, openSession } from "./handshake.js";
import { type AgentProcess, type Launched, launch } from "./launch.js";
import { broodServer, checkServers, type ToolAccess } from "./mcp-servers.js";
import type { Lease, Need, Pool } from "./process-pool.js";

const CLOSE_LIMIT = 1000;
/** These differ from one shell command to the next, and say nothing of what an agent would do. */
const INCIDENTAL = ["_", "OLDPWD", "PWD", "SHLVL"];

/** A session that is kept open in its process, which still has the token that it was given. */
interface Warm {
  handshake: Handshake;
  token: string | undefined;
}

export type AgentPool = Pool<AgentProcess, Warm>;

export interface Seating extends Omit<Launch, "seat" | "scope"> {
  processes: Processes;
  pool: AgentPool;
  agent: AcpAgent;
  /** Where the process is started. */
  cwd: string;
  mcpServers: McpServer[];
  /** Opens the delegation tools to this child, given how long its agent lets a call block. Absent if it gets none. */
  delegate: ((callLimit: number | undefined, token: string | undefined) => Promise<ToolAccess>) | undefined;
  /** Present if it may share a process: with the children whose permissions are these too. */
  share: object | undefined;
  /** Asked at the session's release: for how many milliseconds it is to stay warm. */
  keepFor(): number;
}

export interface Seated extends Launched, Warm {
  /** Set once it has had a turn. Until then it is not worth keeping. */
  used: boolean;
}

/** Leases a session for as long as the seat lasts: the one that the child left warm, or one that is opened now. */
export function takeSeat(seat: Seat, seating: Seating, earlier: Parameters<typeof openSession>[2]): Promise<Seated> {
  const open = async (launched: Launched, warm: Warm | undefined): Promise<Seated> => {
    const can = launched.agent.agentCapabilities ?? {};
    checkServers(seating.mcpServers, can);
    const access = await seating.delegate?.(launched.dialect.callLimit, warm?.token);
    const servers = [...seating.mcpServers, ...(access ? [broodServer(access, can)] : [])];
    const handshake: Handshake = warm
      ? { ...warm.handshake, taken: earlier && "resumed" }
      : await openSession(launched, seat, earlier, servers);
    return { ...launched, handshake, token: access?.token, used: warm !== undefined };
  };
  const source = { ...seating, need: needOf(seat, seating) };
  return launch(source, seating.agent, { ...seating, seat }, open, (lease, seated) =>
    giveBack(seat, lease, seated, seating.keepFor()),
  );
}

async function giveBack(seat: Seat, lease: Lease<AgentProcess, Warm>, seated: Seated, ms: number): Promise<void> {
  const { connection, agent, handshake, token, used } = seated;
  const close = async (): Promise<void> => {
    if (!lease.shared || !agent.agentCapabilities?.sessionCapabilities?.close) return;
    const closing = connection.sdk.agent.request("session/close", { sessionId: handshake.id });
    if (!(await within(seat.clock, CLOSE_LIMIT, closing).catch(() => false))) lease.retire();
  };
  // A session that ignored its cancel can be stopped only with its process, which its siblings still need.
  if (!connection.alive || connection.isPrompting(handshake.id)) lease.retire();
  else if (ms > 0 && used) return lease.release({ session: { handshake, token }, ms, close });
  await close();
  return lease.release();
}

function needOf({ child }: Seat, { agent, env, cwd, share, mcpServers, delegate, mustAsk, readOnly }: Seating): Need {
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
    share ?? mcpServers,
  ];
  const { shares } = TRAITS[agent.dialect];
  const tenant = { cwd: child.spec.cwd, hasMcpServers: mcpServers.length > 0 || delegate !== undefined };
  return {
    child: child.id,
    key: createHash("sha256").update(JSON.stringify(facts)).digest("hex"),
    share: share !== undefined && shares && ((others) => shares(tenant, others)),
    tenant,
  };
}
