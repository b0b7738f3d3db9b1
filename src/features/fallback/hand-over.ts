import { z } from "zod";
import { fallbackTarget, parseAgentAndModel } from "../../config/values.js";
import { BroodError, type ChildRow, type Failure, type Lifecycle, type Run, record } from "../../lifecycle/index.js";
import { requirePrice } from "../budget/index.js";
import { requireConfinement } from "../definitions/index.js";
import { type Call, type Core, type Draft, type Hooks, optionsOf, type Where } from "../feature.js";
import { isLimit, park, parkAtLimit, resetOf, unpark } from "../limits/index.js";
import { narrowedTo } from "../permissions/index.js";

export interface Fallback {
  agent: string;
  model?: string;
  /** What changes in the child's options when this one takes over. */
  options: object;
}

/** From "AGENT" or "AGENT:MODEL". The child keeps its instructions and its policy, unless a definition narrows them. */
export function fallbackTo(core: Core, target: string, child: Where & Pick<Draft, "spec" | "parent">): Fallback {
  const { agent, model } = parseAgentAndModel(target);
  const chosen = core.chooseAgent(agent, child);
  const { runner, instructions } = chosen;
  requireConfinement(chosen, child);
  requirePrice(core.life, chosen, model ?? chosen.model, child);

  const options = { runner, ...(instructions && { instructions }), ...narrowedTo(chosen, child) };
  return { agent: chosen.name, model: model ?? chosen.model, options };
}

/** Makes `next` the child's agent, from the next session that this run opens. */
export function handOver(life: Lifecycle, run: Run, next: Fallback, failure: Failure): void {
  const { id, spec } = life.child(run.child.id);
  const { agent, model } = next;
  changeAgent(life, id, next);
  const text = `${spec.agent} failed (${failure.kind}), so ${agent}${model ? `:${model}` : ""} took over. ${failure.message}`;
  run.save({ agent });
  run.warn(text);
  record(life, run, { kind: "notice", text });
}

/** The agent that a caller names for a child that exists. */
export function successorOf(call: Call & Core, { spec, ancestors: [above] }: ChildRow, target: string): Fallback {
  const [{ env = {}, mayRead, life }, { cwd }] = [call, spec];
  const parent = above === undefined ? undefined : life.child(above);
  return fallbackTo(call, target, { cwd, env, settings: call.settings(cwd, env), mayRead, spec, parent });
}

/** Every agent that has been this child's, which includes the one that is now. */
export function agentsOf({ spec }: Pick<ChildRow, "spec">): string[] {
  const { formerAgents = [] } = optionsOf<{ formerAgents?: string[] }>({ spec });
  return [...new Set([...formerAgents, spec.agent])];
}

export function changeAgent(life: Lifecycle, id: string, { agent, model, options }: Fallback): void {
  const { spec } = life.child(id);
  const next = { ...spec, agent, model, options: { ...spec.options, ...options, formerAgents: agentsOf({ spec }) } };
  life.store.updateChild(id, { spec: next, memory: undefined, model: undefined });
  life.changes.announce("tree");
}

/** For a child that has failed or is parked: who takes over, or that the new run is parked until the limit resets. */
export const resumeOptions = { agent: fallbackTarget.optional(), afterReset: z.boolean().optional() };

type Resumption = { agent?: string; afterReset?: boolean };

export const planResumption: NonNullable<Hooks<object, Resumption>["followUp"]> = (call, child, request) => {
  const { life } = call;
  const { agent, afterReset } = request;
  if (agent === undefined && !afterReset) return undefined;
  call.find(child.id, { only: "descendants", act: "resume" });
  if (agent !== undefined && afterReset) throw new BroodError("usage", "Give `agent` or `afterReset`, not both.");
  const outcome = child.state === "failed" ? life.store.run(child.id, child.run)?.outcome : undefined;
  const parkedFor = afterReset ? undefined : life.live.get(child.id)?.row.parkedFor;
  const failure = outcome?.state === "failed" ? outcome.error : parkedFor;
  if (!failure)
    throw new BroodError(
      "refused",
      `${child.id} has not failed, so it keeps its agent. Send a plain follow-up, or fork it.`,
    );
  if (agent !== undefined) {
    const next = successorOf(call, child, agent);
    return (run) => {
      handOver(life, run, next, failure);
      unpark(life, run);
    };
  }
  if (resetOf(failure) > 0) return (run) => park(life, run, resetOf(failure), failure);
  if (!isLimit(failure))
    throw new BroodError("refused", "It met no limit, so there is no reset to wait for. Send a plain follow-up.");
  return (run) => {
    run.save({ waitsAtLimit: true });
    parkAtLimit(life, run, failure);
  };
};
