import type { ToolAccess } from "../agents/acp/mcp-servers.js";
import type { AcpOptions } from "../agents/acp/session.js";
import { functionSession } from "../agents/function/session.js";
import { requireTemporal } from "../agents/remote/packages.js";
import { findAgent } from "../config/agents.js";
import { readMcpConfig } from "../config/mcp-config.js";
import { attendantOf } from "../features/editor/index.js";
import { mustAsk, type Policy } from "../features/permissions/policy.js";
import { originalOf, worktreeOf } from "../features/worktrees/worktree.js";
import type { RunContext, Session } from "../lifecycle/driver.js";
import { fail } from "../lifecycle/failures/describe.js";
import { BroodError, RunFailure } from "../lifecycle/failures/errors.js";
import type { ChildRow } from "../lifecycle/store.js";
import { TOOL_NAMES, type Tools } from "../surfaces/mcp/tools/index.js";
import { instructionsFor } from "./briefing.js";
import { toolsFor } from "./catalog.js";
import { Guest } from "./dispatch.js";
import { optionsOf } from "./run-options.js";
import type { Supervisor } from "./supervisor.js";

/** Opens a child's agent, as it is defined now, with the driver that it needs. */
export async function openAgent(supervisor: Supervisor, context: RunContext): Promise<Session> {
  try {
    const { runner } = optionsOf(context.child);
    const { remote } = context.child.spec;
    if (runner === null) return openFunction(supervisor, context);
    return await (remote ? openRemote(supervisor, context, runner, remote) : openAcp(supervisor, context, runner));
  } catch (error) {
    throw error instanceof BroodError ? new RunFailure(fail("launch", error.message)) : error;
  }
}

function openFunction(supervisor: Supervisor, context: RunContext): Session {
  const { id, spec } = context.child;
  const hosted = supervisor.functions.get(spec.agent);
  if (!hosted) {
    const message = `${spec.agent} is a function of the program that started this child, and is not defined here.`;
    throw new RunFailure(fail("launch", message, "Open this home from that program."));
  }
  return functionSession(context, instructionsFor(context.child), (given, turn) => {
    const env = supervisor.life.live.get(id)?.env;
    const { api } = new Guest(supervisor, { child: id, turn, env, cwd: spec.cwd });
    return hosted(given, api, () => toolsFor(supervisor, context.child, context.env, api));
  });
}

async function openAcp(supervisor: Supervisor, context: RunContext, runner: string): Promise<Session> {
  const { home, life, processes, pool, editors, settings } = supervisor;
  const { child, env } = context;
  const { cwd } = child.spec;
  const { mcpConfig, share, keepAlive } = optionsOf(child);
  const { policy, hasTools, ...terms } = termsOf(supervisor, context);
  const agent = findAgent(settings(cwd, env), runner, { env, cwd });
  // Loaded on first use: a program that only runs functions never pays for the ACP SDK.
  const { acpSession } = await import("../agents/acp/session.js");
  return acpSession(context, {
    ...terms,
    processes,
    agent,
    pool,
    // A process that outlives the run must not stand in a worktree, which may not.
    cwd: share || keepAlive ? originalOf(life, cwd) : cwd,
    env: { ...env, ...agent.env, BROOD_HOME: home, ...(!share && { BROOD_CHILD_ID: child.id }) },
    share: share ? policy : undefined,
    keepFor: () => (isWorthKeeping(supervisor, child) && keepAlive) || 0,
    forkOf: sourceMemory(supervisor, child),
    mcpServers: mcpConfig ? readMcpConfig(mcpConfig, env) : (editors.get(child.id)?.mcpServers ?? []),
    attendant: child.spec.attended ? attendantOf(life, child.id) : undefined,
    ownTools: hasTools ? TOOL_NAMES : [],
    delegate: hasTools ? (callLimit, token) => openTools(supervisor, context, callLimit, token) : undefined,
  });
}

async function openRemote(
  supervisor: Supervisor,
  context: RunContext,
  runner: string,
  queue: string,
): Promise<Session> {
  const { child, env } = context;
  const { policy: _, hasTools, ...terms } = termsOf(supervisor, context);
  requireTemporal();
  const { remoteSession } = await import("../agents/remote/session.js");
  const { api } = guestFor(supervisor, context);
  const tools = (callLimit: number | undefined): Tools => toolsFor(supervisor, child, env, api, callLimit);
  return remoteSession(context, {
    ...terms,
    queue,
    runner,
    worktree: worktreeOf(child),
    tools: hasTools ? tools : undefined,
  });
}

type Terms = Pick<AcpOptions, "instructions" | "mustAsk" | "patience" | "stallTimeout" | "ask"> & {
  policy: Policy;
  readOnly: boolean;
  hasTools: boolean;
};

/** What an ACP agent is held to, wherever it runs. */
function termsOf({ desk }: Supervisor, context: RunContext): Terms {
  const { child } = context;
  const { policy: given, patience, stallTimeout, coordinator, inTeam, delegate } = optionsOf(child);
  const policy = coordinator ? { ...given, readOnly: true } : given;
  return {
    policy,
    patience,
    stallTimeout,
    instructions: instructionsFor(child),
    mustAsk: mustAsk(policy),
    readOnly: policy.readOnly,
    hasTools: inTeam || (delegate && child.ancestors.length < child.spec.limits.depth),
    ask: (turn, action) => desk.ask(context, turn, policy, action),
  };
}

function guestFor(supervisor: Supervisor, { child, env, scope }: RunContext): Guest {
  const guest = new Guest(supervisor, { child: child.id, env, cwd: child.spec.cwd });
  scope.defer(() => guest.leave());
  return guest;
}

/** Not for a run that is only parked or handed over, nor for one that was stopped so that its work would stop. */
function isWorthKeeping({ life, editors }: Supervisor, child: ChildRow): boolean {
  if (child.spec.attended && !editors.has(child.id)) return false;
  const outcome = life.live.get(child.id)?.row.outcome;
  if (!outcome || life.isClosing(child)) return false;
  return outcome.state !== "failed" || !["timeout", "stalled", "budget"].includes(outcome.error.kind);
}

/** The agent's own session serves a fork only in the same directory: OpenCode ignores a new one. */
function sourceMemory({ life }: Supervisor, child: ChildRow): unknown {
  const { origin, cwd } = child.spec;
  // Once it has had a turn, a new fork of the source would know nothing of its task.
  const isFresh = child.run === 1 && life.live.get(child.id)?.row.generation === 0;
  const source = origin && isFresh ? life.child(origin.child) : undefined;
  return source?.spec.cwd === cwd && optionsOf(source).runner === optionsOf(child).runner ? source.memory : undefined;
}

/** The token names this child, and works for as long as its seat lasts. */
async function openTools(
  supervisor: Supervisor,
  context: RunContext,
  callLimit: number | undefined,
  earlier: string | undefined,
): Promise<ToolAccess> {
  const { child, env, scope } = context;
  const server = await supervisor.toolServer();
  const guest = guestFor(supervisor, context);
  const { token, revoke } = server.admit(() => toolsFor(supervisor, child, env, guest.api, callLimit), earlier);
  scope.defer(revoke);
  return { url: server.url, token };
}
