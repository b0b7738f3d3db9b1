import { type Failure, NOT_THE_TASK } from "../../lifecycle/failures/failure.js";
import type { Lifecycle, Pattern } from "../../lifecycle/lifecycle.js";
import type { Run } from "../../lifecycle/run.js";
import { record } from "../../lifecycle/transcript.js";
import { promptToContinue } from "../limits/continue-prompt.js";
import { changeOptions, optionsOf } from "../options.js";
import { worktreeOf } from "../worktrees/worktree.js";

export interface Fallback {
  agent: string;
  model?: string;
  /** What changes in the child's options when this one takes over. */
  options: object;
}

export interface FallbackOptions {
  fallbacks?: Fallback[];
  fallbacksUsed?: number;
}

const TAKE_OVER =
  "The agent that began this work could not go on, and you take over from it, in the same directory. " +
  "Do not repeat the steps that it finished. Finish what it was last asked to do, and give the whole result.";

/** Hands a failing run to the next agent, which finds the conversation so far in the transcript. */
export const fallback: Pattern = {
  rescue(life, run, failure, prompted) {
    if (!NOT_THE_TASK.includes(failure.kind)) return false;
    const child = life.child(run.child.id);
    const { spec } = child;
    // No other agent would get a worktree that could not be made.
    if (worktreeOf(child) && worktreeOf(child)?.stage !== "ready" && failure.kind === "launch") return false;
    const { fallbacks = [], fallbacksUsed = 0 } = optionsOf<FallbackOptions>(child);
    const at = fallbacks.findIndex(
      ({ agent, model }, index) => index >= fallbacksUsed && (agent !== spec.agent || model !== spec.model),
    );
    const next = fallbacks[at];
    if (!next) return false;

    changeOptions<FallbackOptions>(life, child.id, { fallbacksUsed: at + 1 });
    handOver(life, run, next, failure);
    if (prompted) promptToContinue(life, run, TAKE_OVER);
    return true;
  },
};

/** Makes `next` the child's agent, from the next session that this run opens. */
export function handOver(life: Lifecycle, run: Run, next: Fallback, failure: Failure): void {
  const { id, spec } = life.child(run.child.id);
  const { agent, model } = next;
  const options = { ...spec.options, ...next.options };
  life.store.updateChild(id, { spec: { ...spec, agent, model, options }, memory: undefined, model: undefined });
  const text = `${spec.agent} failed (${failure.kind}), so ${agent}${model ? `:${model}` : ""} took over. ${failure.message}`;
  run.save({ agent });
  run.warn(text);
  record(life, run, { kind: "notice", text });
}
