import { findAgent } from "../../../config/agents.js";
import { loadSettings } from "../../../config/settings.js";
import { type Failure, fail, failureOf, messageOf, RunFailure } from "../../../failures/index.js";
import type { Environment, RunContext, Session, TurnResult } from "../../../lifecycle/index.js";
import { abortable, GRACE, Scope, systemClock, Turn, within } from "../../../lifecycle/index.js";
import { exclusively } from "../../../system/mutex.js";
import type { Processes } from "../../../system/processes.js";
import { runScript } from "../../../system/shell-script.js";
import type { Dialect } from "../../acp/dialect.js";
import type { AgentPool } from "../../acp/lease-session.js";
import type { ToolAccess } from "../../acp/mcp-servers.js";
import { acpSession } from "../../acp/session.js";
import { NO_ANSWER } from "../../question.js";
import { type ToolServer, withAliases } from "../../tool-server.js";
import type { Peer } from "../peer.js";
import { type OpenRequest, PROTOCOL, type PromptRequest, type SupervisorSide, type WorkerSide } from "../protocol.js";
import { Checkout } from "./checkout.js";

/** What all of a worker's sessions share. */
export interface WorkerResources {
  /** Where its settings are, and where it was started. */
  home: string;
  cwd: string;
  env: Environment;
  /** Its own, for checkouts. */
  folder: string;
  processes: Processes;
  pool: AgentPool;
  toolServer: ToolServer;
}

export class HostedSession {
  readonly #scope = new Scope(systemClock, (warning) => this.supervisor.tell("warn", warning));
  #checkout: Checkout | undefined;
  #session: Session | undefined;
  #turn: Turn | undefined;
  #released: Promise<void> | undefined;

  constructor(
    private readonly resources: WorkerResources,
    private readonly supervisor: Peer<SupervisorSide>,
    private readonly onDelegate: () => void,
  ) {}

  readonly #side: WorkerSide = {
    open: (request) => this.#open(request).catch((error) => ({ steers: false, failure: launchFailure(error) })),
    prompt: (request) => this.#prompt(request),
    settle: (result) => this.#turn?.settle(result),
    steer: async (text) => (await this.#session?.steer?.(text)) ?? false,
    release: () => this.#release(),
  };

  /** Serves the session until its connection closes, however that comes. Resolves when nothing of it is left. */
  async serve(): Promise<void> {
    this.supervisor.serve(this.#side);
    this.supervisor.sendHeartbeats();
    await this.supervisor.closed;
    await this.#release();
  }

  /** Never rejects. */
  #release(): Promise<void> {
    this.#turn?.settle({ state: "cancelled" });
    this.#released ??= this.#scope.release().then(() => this.#removeCheckout());
    return this.#released;
  }

  async #open(request: OpenRequest): Promise<{ steers: boolean }> {
    if (request.protocol !== PROTOCOL) throw new Error("it is of another release of broodkit. Upgrade the older side.");
    const { home, cwd, env, folder, processes, pool } = this.resources;
    const { supervisor } = this;
    const scope = this.#scope;
    // Never from the checkout: the caller's repository must not choose the worker's commands.
    const settings = loadSettings({ home, cwd, env });
    const agent = findAgent(settings, request.runner, { env, cwd });
    const checkout = new Checkout(folder, request, supervisor, env);
    // An earlier session of this child, which was given up for lost, may still be closing.
    await new Promise<void>((go) => {
      void exclusively(`${checkout.top} session`, () => {
        go();
        return supervisor.closed.then(() => this.#release());
      });
    });
    scope.signal.throwIfAborted();
    this.#checkout = checkout;
    await exclusively(checkout.top, () => checkout.make());

    const script = settings.worktree.setup;
    if (script && request.repository) {
      const scriptContext = { processes, scope, clock: systemClock, silence: request.stallTimeout };
      const { fault, output } = await runScript(scriptContext, { script, cwd: checkout.top, env });
      if (fault) throw new Error(`worktree.setup ${fault}. ${output.slice(-1200)}`);
      await checkout.ignoreUntracked();
    }

    const child = { ...request.child, spec: { ...request.child.spec, cwd: checkout.cwd } };
    const context = { ...relayTo(supervisor), child, env, scope, clock: systemClock, history: () => request.history };
    this.#session = await acpSession(context, {
      ...request,
      processes,
      pool,
      agent,
      cwd: checkout.cwd,
      env: { ...env, ...agent.env },
      mcpServers: [],
      ownTools: request.hasTools ? this.resources.toolServer.names : [],
      delegate: request.hasTools ? (dialect) => this.#openTools(dialect) : undefined,
      share: undefined,
      keepFor: () => 0,
      ask: (turn, action) => during(turn, supervisor.call("ask", { action, cwd: checkout.cwd }), "withdrawn"),
      askUser: (turn, question) => during(turn, supervisor.call("askUser", question), NO_ANSWER),
    });
    return { steers: this.#session.steer !== undefined };
  }

  async #prompt({ generation, input, commit }: PromptRequest): ReturnType<WorkerSide["prompt"]> {
    const [session, checkout] = [this.#session, this.#checkout];
    if (!session || !checkout) throw new Error("The session is not open.");
    const turn = new Turn(generation);
    this.#turn = turn;
    const settled = new Promise<TurnResult>((resolve) => turn.onSettled(resolve));
    await exclusively(checkout.top, () => checkout.bringTo(commit));
    if (turn.result) return { result: turn.result, alive: session.alive };

    const onError = (error: unknown) => turn.settle({ state: "failed", error: failureOf(error) });
    const prompted = session.prompt(turn, input).catch(onError);
    const result = await settled;
    const quiet = await within(systemClock, GRACE, prompted);
    if (!this.#released) await exclusively(checkout.top, () => checkout.sendChanges());
    return { result, alive: quiet && session.alive };
  }

  async #openTools({ callLimit, aliases }: Pick<Dialect, "callLimit" | "aliases">): Promise<ToolAccess> {
    const { toolServer } = this.resources;
    const described = await this.supervisor.call("tools", callLimit ?? null);
    const tools = Object.entries(described).map(([name, { description, inputSchema }]) => {
      const execute = (args: unknown): Promise<string> => {
        this.onDelegate();
        return this.supervisor.call("callTool", { name, args });
      };
      return [name, { description, inputSchema, execute }];
    });
    const { token, revoke } = toolServer.admit(() => withAliases(Object.fromEntries(tools), aliases));
    this.#scope.defer(revoke);
    return { url: toolServer.url, token };
  }

  /** A checkout whose changes could not be sent stays, until the child's next run here. */
  async #removeCheckout(): Promise<void> {
    const checkout = this.#checkout;
    if (!checkout) return;
    const kept = (why: string): void =>
      this.supervisor.tell("warn", `Its files are kept on the worker, in ${checkout.top}: ${why}`);
    await exclusively(checkout.top, async () => {
      await checkout.sendChanges();
      const unsentWork = await checkout.remove();
      if (unsentWork) kept(unsentWork);
    }).catch((error: unknown) => kept(messageOf(error)));
  }
}

function launchFailure(error: unknown): Failure {
  return error instanceof RunFailure ? error.failure : fail("launch", `On the worker: ${messageOf(error)}`);
}

/** The supervisor's answer, unless the turn ends or the call fails first. */
function during<Answer>(turn: Turn, asked: Promise<Answer>, otherwise: Answer): Promise<Answer> {
  return abortable(asked, turn.signal).catch(() => otherwise);
}

/** The calls of the RunContext on a worker. Each is forwarded to the supervisor's, in order. */
function relayTo(supervisor: Peer<SupervisorSide>): Omit<RunContext, "child" | "env" | "scope" | "clock" | "history"> {
  return {
    record: (entry) => supervisor.tell("record", entry),
    endMessage: () => supervisor.tell("endMessage", null),
    spend: (usage) => supervisor.tell("spend", usage),
    warn: (warning) => supervisor.tell("warn", warning),
    remember: (facts) => supervisor.tell("remember", facts),
    waitOn(waiting) {
      supervisor.tell("waiting", waiting);
      return () => supervisor.tell("waiting", null);
    },
  };
}
