import type { ToolAccess } from "../agents/acp/mcp-servers.js";
import { type FunctionTurn, functionSession, type Work } from "../agents/function/session.js";
import { NO_ANSWER } from "../agents/question.js";
import { requireTemporal } from "../agents/remote/packages.js";
import { type ToolServer, type ToolSet, withAliases } from "../agents/tool-server.js";
import { findAgent } from "../config/agents.js";
import { readMcpConfig } from "../config/mcp-config.js";
import { isUnattended } from "../features/children.js";
import { optionsOf, type SessionTerms } from "../features/feature.js";
import { confinementOf, mayReadFor } from "../features/sandbox/index.js";
import type { ChildRow, Lifecycle, RunContext, Session } from "../lifecycle/index.js";
import { BroodError, fail, RunFailure } from "../lifecycle/index.js";
import { leasePorts } from "../system/ports.js";
import { worktreeAround } from "../worktrees/index.js";
import type { Api } from "./api.js";
import type { Supervisor } from "./call.js";
import { type Catalog, catalogOf } from "./catalog.js";
import { admit } from "./dispatch.js";
import type { DriverOptions } from "./run-options.js";
import { unattendedEnvironment } from "./unattended-environment.js";

/** `api` and `tools` act as the child, within this turn. */
export type HostedFunction = (turn: FunctionTurn, api: Api, tools: () => ToolSet) => Work;

/** How children get their tools. Those are a surface, so the supervisor is handed this. */
export interface ChildTools {
  /** `api` acts as the child. `callLimit` is how long its agent lets a call block. */
  toolsFor(api: Api, child: ToolUser, catalog: Catalog, callLimit?: number): ToolSet;
  openServer(): Promise<ToolServer>;
}

export interface ToolUser {
  id: string;
  agent: string;
  model?: string;
  delegate: boolean;
  /** The names of the sets of tools that it gets. */
  sets?: ReadonlySet<string>;
}

/** All that opening a session takes. */
export interface Drivers extends ChildTools {
  supervisor: Supervisor;
  functions: ReadonlyMap<string, HostedFunction>;
}

/** Opens a child's agent, as it is defined now, with the driver that it needs. */
export async function openSession(drivers: Drivers, context: RunContext): Promise<Session> {
  try {
    const { runner } = optionsOf<DriverOptions>(context.child);
    const terms = termsFor(drivers.supervisor, context);
    if (runner === null) return openFunction(drivers, context, terms);
    return await openAcp(drivers, context, terms, runner);
  } catch (error) {
    throw error instanceof BroodError ? new RunFailure(fail("launch", error.message)) : error;
  }
}

function termsFor({ life, hooks }: Supervisor, context: RunContext): SessionTerms {
  const { child } = context;
  const { instructions, delegate, keepAlive = 0 } = optionsOf<DriverOptions>(child);
  const terms: SessionTerms = {
    instructions: instructions ? [instructions] : [],
    tools: new Set(delegate && child.ancestors.length < child.spec.limits.depth ? ["delegation"] : []),
    mcpServers: [],
    bounds: {},
    mustAsk: true,
    readOnly: false,
    ask: async () => "denied",
    askUser: async () => NO_ANSWER,
    keepFor: () => (isWorthKeeping(life, child) ? keepAlive : 0),
  };
  for (const hook of hooks) hook.configureSession?.(context, terms);
  return terms;
}

function openFunction(drivers: Drivers, context: RunContext, terms: SessionTerms): Session {
  const { supervisor, functions } = drivers;
  const { id, spec } = context.child;
  const hosted = functions.get(spec.agent);
  if (!hosted) {
    const message = `${spec.agent} is a function of the program that started this child, and is not defined here.`;
    throw new RunFailure(fail("launch", message, "Open this home from that program."));
  }
  // A function has these at any depth, and is refused when it uses them.
  const sets = terms.tools.add("delegation");
  return functionSession(context, terms.instructions.join("\n\n"), (given, turn) => {
    const { api } = admit(supervisor, { child: id, turn, env: supervisor.life.live.get(id)?.env, cwd: spec.cwd });
    return hosted(given, api, () => toolsFor(drivers, context, sets, api));
  });
}

/** The drivers are loaded on first use: a program that only runs functions never pays for the ACP SDK. */
async function openAcp(drivers: Drivers, context: RunContext, terms: SessionTerms, runner: string): Promise<Session> {
  const { home, processes, pool, settings, originalDirectory } = drivers.supervisor;
  const { child, env, scope } = context;
  const { cwd, remote: queue } = child.spec;
  const options = optionsOf<DriverOptions>(child);
  const { mcpConfig, patience, stallTimeout } = options;
  const confine = confinementOf(drivers.supervisor, [child], (warning) => context.warn(warning));
  // A sandbox is one child's, and ends with its run.
  const { share, keepAlive } = confine ? { share: false, keepAlive: 0 } : options;
  const { mustAsk, readOnly = false, restraints, effort, ask, askUser, worktree, keepFor, forkOf, attendant } = terms;
  const instructions = terms.instructions.join("\n\n");
  const anywhere = { instructions, mustAsk, readOnly, restraints, effort, ask, askUser, patience, stallTimeout };
  const hasTools = terms.tools.size > 0;
  const { api, caller } = admit(drivers.supervisor, { child: child.id, env, cwd });
  const tools = (callLimit: number | undefined): ToolSet => toolsFor(drivers, context, terms.tools, api, callLimit);

  if (queue) {
    requireTemporal();
    const { remoteSession } = await import("../agents/remote/session.js");
    scope.defer(() => caller.leave());
    return remoteSession(context, { ...anywhere, queue, runner, worktree, tools: hasTools ? tools : undefined });
  }

  const configured = settings(cwd, env);
  const agent = findAgent(configured, runner, { env, cwd });
  const inherited = isUnattended(child) ? unattendedEnvironment(env, agent, configured) : env;
  const { acpSession } = await import("../agents/acp/session.js");
  const server = hasTools ? await drivers.openServer() : undefined;
  // A process that serves other runs too cannot have one worktree's port.
  const around = share || keepAlive ? undefined : worktreeAround(drivers.supervisor, cwd);
  const port = around && { PORT: `${await leasePorts(around.path, scope)}` };
  return acpSession(context, {
    ...anywhere,
    processes,
    agent,
    pool,
    confine,
    keepFor: confine ? () => 0 : keepFor,
    forkOf,
    attendant,
    // A process that outlives the run must not stand in a worktree, which may not.
    cwd: share || keepAlive ? originalDirectory(cwd) : cwd,
    original: originalDirectory(cwd),
    env: { ...inherited, ...port, ...agent.env, BROOD_HOME: home, ...(!share && { BROOD_CHILD_ID: child.id }) },
    share: share ? terms.bounds : undefined,
    mcpServers: mcpConfig ? readMcpConfig(mcpConfig, env) : terms.mcpServers,
    ownTools: server?.names ?? [],
    delegate:
      server &&
      (async ({ callLimit, aliases }, earlier): Promise<ToolAccess> => {
        // The token names this child, and works for as long as its session lasts.
        const { token, revoke } = server.admit(() => withAliases(tools(callLimit), aliases), earlier);
        scope.defer(() => caller.leave());
        scope.defer(revoke);
        return { url: server.url, token };
      }),
  });
}

function toolsFor(drivers: Drivers, context: RunContext, sets: Set<string>, api: Api, callLimit?: number): ToolSet {
  const { child, env } = context;
  const { agent, model, cwd } = child.spec;
  const user = { id: child.id, agent, model, sets, delegate: optionsOf<DriverOptions>(child).delegate };
  try {
    const catalog = catalogOf(drivers.supervisor, cwd, env, mayReadFor(drivers.supervisor, child.id));
    return drivers.toolsFor(api, user, catalog, callLimit);
  } catch (error) {
    if (!(error instanceof BroodError)) throw error;
    // Settings that were broken during a run must not take its tools away. A spawn names the fault.
    return drivers.toolsFor(api, user, { agents: [], problems: [] }, callLimit);
  }
}

/** Not for a run that is only parked or handed over, nor for one that was stopped so that its work would stop. */
function isWorthKeeping(life: Lifecycle, child: ChildRow): boolean {
  const outcome = life.live.get(child.id)?.row.outcome;
  if (!outcome || life.isClosing(child)) return false;
  return outcome.state !== "failed" || !["timeout", "stalled", "budget"].includes(outcome.error.kind);
}
