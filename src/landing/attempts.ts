import { type Core, perSupervisor } from "../features/feature.js";
import { abortable } from "../lifecycle/index.js";
import type { Attempt } from "./gate.js";

/** A branch that is moving is waited for, and so is the removal of installed packages. */
export const STOP_LIMIT = 120_000;

/** By child, the attempt that is under way. A child has at most one. */
const underWay = perSupervisor(({ scope }) => {
  const attempts = new Map<string, { attempt: Attempt; done: Promise<unknown> }>();
  scope.defer(() => Promise.allSettled([...attempts.values()].map(({ done }) => done)), STOP_LIMIT);
  return attempts;
});

/** Does the work of an attempt, and then releases its scope. */
export function carryOut<Value>(attempt: Attempt, work: () => Promise<Value>): Promise<Value> {
  const attempts = underWay(attempt.core);
  const done = work().finally(async () => {
    await attempt.scope.release();
    attempts.delete(attempt.child);
  });
  attempts.set(attempt.child, { attempt, done });
  return done;
}

export function attemptOf(core: Core, child: string): Attempt | undefined {
  return underWay(core).get(child)?.attempt;
}

/** Resolves once the child's attempt has ended, if it has one. */
export function attemptEnded(core: Core, child: string, signal: AbortSignal): Promise<void> | undefined {
  const done = underWay(core).get(child)?.done;
  return done && abortable(Promise.allSettled([done]), signal).then(() => undefined);
}

/** Stops a child's attempt, if it has one. Work to which the branch is being moved lands all the same. */
export function stopAttempt(core: Core, child: string, why: string): void {
  const attempt = attemptOf(core, child);
  if (!attempt) return;
  attempt.stopped ??= why;
  attempt.scope.abort();
}

export function whyStopped({ core, run, stopped }: Attempt): string {
  if (run && !stopped) return "its run was stopped before its work landed";
  return core.scope.signal.aborted || !stopped ? "the supervisor was stopped; merge it again" : stopped;
}
