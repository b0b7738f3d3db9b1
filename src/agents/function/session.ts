import { setImmediate as nextTick } from "node:timers/promises";
import type { AgentMessage, Attachment, Entry, Report, RunContext, Session, Turn } from "../../lifecycle/index.js";
import { type Spent, totalUsage } from "../../lifecycle/index.js";
import type { Message, Usage } from "../../lifecycle/records.js";
import { priceOf } from "../prices.js";
import { failureOfThrow } from "./thrown.js";

/** What a function agent is given for one turn. */
export interface FunctionTurn {
  /** This child's id. */
  readonly id: string;
  readonly cwd: string;
  readonly model: string | undefined;
  /** Standing orders for its model, such as a coordinator's or a schema. Often empty. */
  readonly instructions: string;
  /** Everything that has arrived, in order, as a model should read it: prompts, and framed reports and messages. */
  readonly text: string;
  readonly reports: Report[];
  readonly messages: AgentMessage[];
  readonly attachments: Attachment[];
  /** Aborts when the turn is cut short. The function then has two seconds before it is left behind. */
  readonly signal: AbortSignal;
  /** The transcript so far, over all runs, down to what this turn was given and has yielded. */
  history(): Message[];
  /** Registers a release for the end of the run, by whichever route that comes. Newest runs first. */
  defer(release: () => unknown): void;
  /** One resource for the whole run: only the first turn that asks for `key` acquires it. */
  hold<Resource>(
    key: string,
    acquire: () => Resource | Promise<Resource>,
    release?: (resource: Resource) => unknown,
  ): Promise<Resource>;
}

/** A string is text. A `tool` entry ends the message before it; any `data` must survive JSON. */
export type Yield = string | Entry | { kind: "usage"; usage: Usage };

/** A generator's yields are recorded as they come; what a function returns is text, as JSON if need be. */
export type Work = AsyncIterable<Yield, unknown> | Promise<unknown> | string;

/** A generator that never awaits anything real would otherwise starve the store, and a cancel. */
const YIELDS_PER_TICK = 1000;

export function functionSession(
  context: RunContext,
  instructions: string,
  agent: (given: FunctionTurn, turn: Turn) => Work,
): Session {
  const held = new Map<string, Promise<unknown>>();

  const hold = <Held>(key: string, acquire: () => Held | Promise<Held>, release?: (resource: Held) => unknown) => {
    if (!held.has(key)) {
      const acquired = (async () => acquire())();
      held.set(key, acquired);
      const kept = acquired.then(
        (resource) => () => release?.(resource),
        () => void held.delete(key),
      );
      context.scope.defer(async () => (await kept)?.());
    }
    return held.get(key) as Promise<Held>;
  };

  return {
    alive: true,
    async prompt(turn, { text, deliveries, attachments }) {
      const given: FunctionTurn = {
        id: context.child.id,
        cwd: context.child.spec.cwd,
        model: context.child.spec.model,
        instructions,
        text,
        reports: deliveries.filter((delivery) => delivery.type === "report"),
        messages: deliveries.filter((delivery) => delivery.type === "message"),
        attachments,
        signal: turn.signal,
        history: () => [...context.history()],
        defer: (release) => context.scope.defer(release),
        hold,
      };
      try {
        await recordWork(context, turn, await agent(given, turn));
        turn.settle({ state: "completed" });
      } catch (error) {
        if (!turn.result) turn.settle({ state: "failed", error: failureOfThrow(error, context.clock.now()) });
      }
    },
  };
}

async function recordWork(context: RunContext, turn: Turn, work: unknown): Promise<void> {
  const last = isAsyncIterable(work) ? await drain(context, turn, work[Symbol.asyncIterator]()) : work;
  if (last === undefined || last === null) return;
  context.endMessage();
  recordYield(context, typeof last === "string" ? last : JSON.stringify(last));
}

async function drain(context: RunContext, turn: Turn, yields: AsyncIterator<Yield, unknown>): Promise<unknown> {
  try {
    for (let count = 1; !turn.result; count++) {
      const next = await yields.next();
      if (next.done) return next.value;
      recordYield(context, next.value);
      if (count % YIELDS_PER_TICK === 0) await nextTick();
    }
    return undefined;
  } finally {
    await yields.return?.();
  }
}

function recordYield(context: RunContext, yielded: Yield): void {
  const entry = typeof yielded === "string" ? { kind: "text" as const, text: yielded } : yielded;
  if (entry?.kind === "usage") {
    context.spend(priced(entry.usage, context.child.spec.model));
    context.record({ kind: "notice", data: { usage: entry.usage } });
    return;
  }
  if (!["text", "thought", "tool", "notice"].includes(entry?.kind) || typeof (entry.text ?? "") !== "string") {
    throw new Error(
      'An agent may yield a string, { kind: "thought" | "tool" | "notice", text, data } or { kind: "usage", usage }.',
    );
  }
  // The copy is what throws on data that JSON cannot hold, here, where only this run pays for it.
  const data = entry.data === undefined ? undefined : JSON.parse(JSON.stringify(entry.data));
  if (entry.kind === "tool") context.endMessage();
  context.record({ kind: entry.kind, text: entry.text, data });
}

/** A function that gives a cost, even of zero, is taken at its word. */
function priced(usage: Usage | undefined, model: string | undefined): Spent {
  const told = totalUsage([usage]);
  if (!told || usage?.costUsd !== undefined) return { ...told };
  const costUsd = priceOf(model, told);
  return costUsd === undefined ? { ...told, unmeasured: ["cost"] } : { ...told, costUsd, estimated: true };
}

function isAsyncIterable(value: unknown): value is AsyncIterable<Yield, unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}
