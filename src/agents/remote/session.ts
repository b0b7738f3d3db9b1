import type { Report, RunContext, Session, Turn } from "../../lifecycle/index.js";
import { fail, messageOf, RunFailure, runFailure } from "../../lifecycle/index.js";
import { recent } from "../digest/recent.js";
import { type Answer, NO_ANSWER, type OwnQuestion } from "../question.js";
import type { Action, Verdict } from "../tool-call.js";
import type { ToolSet } from "../tool-server.js";
import { dial } from "./channel.js";
import { Mirror, type MirroredWorktree } from "./mirror.js";
import { Disconnected, Peer } from "./peer.js";
import { type Placed, place } from "./placement.js";
import { type OpenRequest, PROTOCOL, type SupervisorSide, type WorkerSide } from "./protocol.js";

/** The worker ends the agent and sends its last changes, which may be many. */
const RELEASE_LIMIT = 120_000;
const ATTEMPTS = 3;
const ROLLED_BACK = "Your last turn was cut off, and the files are as they were before it. Check them first.\n\n";

type PassedOn =
  "runner" | "instructions" | "mustAsk" | "readOnly" | "restraints" | "effort" | "patience" | "stallTimeout";

export interface RemoteOptions extends Pick<OpenRequest, PassedOn> {
  queue: string;
  /** Absent outside a repository. */
  worktree: MirroredWorktree | undefined;
  ask(turn: Turn, action: Action): Promise<Verdict>;
  askUser(turn: Turn, question: OwnQuestion): Promise<Answer>;
  tools: ((callLimit: number | undefined) => ToolSet) | undefined;
}

interface Memory {
  worker: string;
  /** The memory of the driver on that worker. */
  there: unknown;
}

/** A session on a worker. The ACP driver runs there, with a RunContext that forwards every call to this one. */
export async function remoteSession(context: RunContext, options: RemoteOptions): Promise<Session> {
  const { queue, worktree, ask: _ask, askUser: _askUser, tools, ...settings } = options;
  const memory = context.child.memory as Memory | undefined;
  const current: Current = {};
  // A turn whose changes are missing from the worktree has not succeeded, or the rest would land without them.
  const onConflict = (message: string): void => {
    const hint = "Merge that branch into the worktree, or retry to have the agent do that turn again.";
    if (!current.turn || current.turn.result) context.warn(message);
    else current.turn.settle({ state: "failed", error: fail("check", message, hint) });
  };
  const mirror = worktree && new Mirror(worktree, context.env, onConflict);
  const repository = await mirror?.describe();
  const { peer, worker } = await findWorker(context, queue, memory?.worker);
  peer.serve({ ...supervisorSide(context, options, worker, current), ...mirror?.side });
  // Temporal cannot tell of a lost worker when it is this machine that is cut off.
  peer.closeOnSilence();

  // On another worker the memory is null: there was a session, and it cannot be had.
  const there = memory && (memory.worker === worker ? memory.there : null);
  const child = { ...context.child, memory: there, spec: { ...context.child.spec, cwd: "", options: {} } };
  const history = recent(context.history());
  const request = { ...settings, protocol: PROTOCOL, child, history, hasTools: tools !== undefined, repository };
  const { failure, steers } = await peer.call("open", request).catch(throwInterrupted);
  if (failure) throw new RunFailure(failure);

  const last = history.findLast(({ kind }) => kind === "outcome")?.data as Report | undefined;
  let notice = mirror && last?.state === "failed" && last.error.kind === "interrupted" ? ROLLED_BACK : "";

  return {
    get alive() {
      return peer.open;
    },
    async prompt(turn, given) {
      const input = { ...given, text: notice + given.text };
      notice = "";
      current.turn = turn;
      const commit = await mirror?.commit();
      const answered = peer.call("prompt", { generation: turn.generation, input, commit }).catch(throwInterrupted);
      const forget = turn.onSettled((result) => peer.tell("settle", result));
      const { result, alive } = await answered.finally(forget);
      turn.settle(result);
      if (!alive) await releaseAndClose(peer);
    },
    ...(steers && { steer: (text: string) => peer.call("steer", text).catch(() => false) }),
  };
}

type Connected = { peer: Peer<WorkerSide>; worker: string };

/** A worker can go away between taking an order and being dialled. Nothing has started then, so another is asked for. */
async function findWorker(context: RunContext, queue: string, preferred: string | undefined): Promise<Connected> {
  for (let attempt = 1; ; attempt++) {
    const placed = await place(context, queue, attempt === 1 ? preferred : undefined);
    try {
      return await connect(context, placed);
    } catch (error) {
      if (attempt < ATTEMPTS) continue;
      const message = `Cannot reach the worker at ${placed.host}:${placed.port}: ${messageOf(error)}`;
      throw runFailure("launch", message, "Start it with --listen and an address that this machine can reach.");
    }
  }
}

async function connect(context: RunContext, placed: Placed): Promise<Connected> {
  const socket = await dial(placed, placed.key, context.scope.signal);
  const peer = new Peer<WorkerSide>(socket);
  context.scope.defer(() => peer.close());
  context.scope.defer(() => releaseAndClose(peer), RELEASE_LIMIT);
  // What a worker says after it was given up for lost must change nothing.
  void placed.lost.then(() => peer.close());
  return { peer, worker: placed.worker };
}

async function releaseAndClose(peer: Peer<WorkerSide>): Promise<void> {
  const released = peer.call("release", null).catch((error) => {
    if (!(error instanceof Disconnected)) throw error;
  });
  await released.finally(() => peer.close());
}

function throwInterrupted(error: unknown): never {
  if (!(error instanceof Disconnected)) throw error;
  const hint = "Send a follow-up to go on. The files are as they were before this turn.";
  throw runFailure("interrupted", "The worker was lost.", hint);
}

type Current = { turn?: Turn };
type ContextSide = Omit<SupervisorSide, keyof Mirror["side"]>;

function supervisorSide(context: RunContext, options: RemoteOptions, worker: string, current: Current): ContextSide {
  let tools: ToolSet = {};
  let stopWaiting: (() => void) | undefined;
  context.scope.defer(() => stopWaiting?.());
  return {
    record({ kind, text, data }) {
      if (["text", "thought", "tool", "notice"].includes(kind)) context.record({ kind, text, data });
    },
    endMessage: context.endMessage,
    spend: context.spend,
    warn: context.warn,
    waiting(waiting) {
      stopWaiting?.();
      stopWaiting = waiting ? context.waitOn({ on: "provider", until: waiting.until }) : undefined;
    },
    remember: ({ memory, model }) => context.remember({ memory: { worker, there: memory } satisfies Memory, model }),
    async ask({ action, cwd }) {
      const here = (text: string): string => text.replaceAll(cwd, () => context.child.spec.cwd);
      const subject = action.paths.length > 0 && action.kind !== "execute" ? here(action.subject) : action.subject;
      if (!current.turn) return "withdrawn";
      return options.ask(current.turn, { ...action, subject, paths: action.paths.map(here) });
    },
    askUser: async (question) => (current.turn ? options.askUser(current.turn, question) : NO_ANSWER),
    async tools(callLimit) {
      tools = options.tools?.(callLimit ?? undefined) ?? {};
      return tools as Awaited<ReturnType<SupervisorSide["tools"]>>;
    },
    async callTool({ name, args }) {
      const tool = Object.hasOwn(tools, name) ? tools[name] : undefined;
      if (!tool) throw new Error(`There is no tool ${name}.`);
      return tool.execute(args);
    },
  };
}
