import type { Attributes, Context, Span, SpanContext, Tracer } from "@opentelemetry/api";
import * as otel from "@opentelemetry/api";
import { knownAgent } from "../../config/known-agents.js";
import type { ChildRow, Run, RunHooks, RunRow, Turn, TurnResult } from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import { runnerOf } from "../feature.js";
import { SPANS } from "./span-table.js";

interface Open {
  span: Span;
  turn?: Span;
  /** As it was last read. A turn also ends when the store breaks, and then it can be read no more. */
  child: ChildRow;
}

/** A span for each run, and under it one for each turn. A tree is one trace. */
export class Spans implements RunHooks {
  readonly #open = new Map<Run, Open>();

  constructor(
    private readonly stores: Stores,
    private readonly tracer: Tracer,
  ) {}

  runStarted(run: Run): void {
    const child = this.stores.life.child(run.child.id);
    const kind = runnerOf(child) === null ? otel.SpanKind.INTERNAL : otel.SpanKind.CLIENT;
    const startTime = new Date(run.row.startedAt);
    const span = this.tracer.startSpan(nameOf(child), { kind, startTime }, under(this.#parentOf(child)));
    this.#open.set(run, { span, child });
    const last = span.spanContext();
    SPANS.set(this.stores, child.id, { first: SPANS.get(this.stores, child.id)?.first ?? last, last });
  }

  turnStarted(run: Run, turn: Turn): void {
    const open = this.#open.get(run);
    if (!open) return;
    open.child = this.stores.life.child(run.child.id);
    const attributes = { ...identity(open.child, run.row), "brood.turn": turn.generation };
    const startTime = new Date(this.stores.life.clock.now());
    const span = this.tracer.startSpan("turn", { attributes, startTime }, under(open.span.spanContext()));
    open.turn = span;
    turn.onSettled((result: TurnResult) => {
      open.turn = undefined;
      end(span, result, this.stores.life.clock.now());
    });
  }

  runEnded(run: Run): void {
    const open = this.#open.get(run);
    if (open) this.#endRun(run, { ...open, child: this.stores.life.child(run.child.id) });
  }

  /** For the runs that a broken store kept from being published. */
  endAll(): void {
    for (const [run, open] of this.#open) this.#endRun(run, open);
  }

  #endRun(run: Run, { span, child }: Open): void {
    const { row } = run;
    this.#open.delete(run);
    span.updateName(nameOf(child)).setAttributes({ ...identity(child, row), ...invocation(child, row) });
    if (row.promotedAt !== undefined) span.addEvent("brood.promoted", new Date(row.promotedAt));
    end(span, row.outcome ?? { state: "cancelled" }, row.endedAt ?? Date.now());
  }

  /** The parent's turn in flight, or else its latest run. A root's follow-ups go under its first run. */
  #parentOf(child: ChildRow): SpanContext | undefined {
    const [parent] = child.ancestors;
    if (parent === undefined) return SPANS.get(this.stores, child.id)?.first;
    const live = this.stores.life.live.get(parent);
    return (live && this.#open.get(live)?.turn?.spanContext()) ?? SPANS.get(this.stores, parent)?.last;
  }
}

function nameOf({ spec }: ChildRow): string {
  return `invoke_agent ${spec.agent}`;
}

/** Never the active context, which is a host program's. */
function under(parent: SpanContext | undefined): Context {
  return parent ? otel.trace.setSpanContext(otel.ROOT_CONTEXT, parent) : otel.ROOT_CONTEXT;
}

function end(span: Span, result: TurnResult, at: number): void {
  span.setAttributes(ending(result));
  if (result.state === "failed") span.setStatus({ code: otel.SpanStatusCode.ERROR });
  span.end(new Date(at));
}

// All that a span says. Ids, names, counts and kinds only: never what a person, an agent or a provider wrote.

/** Of a run and of its turns. A fallback changes the agent, and an agent names its model late. */
function identity({ id, name, ancestors, spec, model }: ChildRow, run: RunRow): Attributes {
  return {
    "gen_ai.agent.name": spec.agent,
    "gen_ai.conversation.id": id,
    "gen_ai.request.model": spec.model ?? model,
    "gen_ai.response.model": model,
    "brood.child.name": name,
    "brood.child.parent": ancestors[0],
    "brood.run": run.number,
  };
}

/** Of a run alone, so that a sum over spans counts each token once. */
function invocation(child: ChildRow, { usage }: RunRow): Attributes {
  return {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.provider.name": providerOf(child),
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
    "brood.cost_usd": usage?.costUsd,
    "brood.cost_estimated": usage?.estimated,
  };
}

function ending(result: TurnResult): Attributes {
  return { "brood.outcome": result.state, "error.type": result.state === "failed" ? result.error.kind : undefined };
}

/** The conventions require one, to the best of our knowledge. OpenCode's models read "provider/model". */
function providerOf(child: ChildRow): string {
  const runner = runnerOf(child) ?? child.spec.agent;
  return knownAgent(runner)?.provider ?? /^([^/]+)\//.exec(child.model ?? child.spec.model ?? "")?.[1] ?? runner;
}
