import type { Failure } from "../failures/index.js";
import { fail, failureOf, RunFailure } from "../failures/index.js";
import { abortable, within } from "./clock.js";
import { decide } from "./decision.js";
import { carry, pressing } from "./delivery.js";
import type { RunContext, Session } from "./driver.js";
import { unlessHalted } from "./halt.js";
import type { LastStep } from "./hooks.js";
import { addressOf, type Lifecycle } from "./lifecycle.js";
import { promoteChildren } from "./promotion.js";
import type { Run } from "./run.js";
import { contextFor } from "./run-context.js";
import { GRACE, Turn, type TurnResult } from "./settlement.js";

interface OpenSession {
  context: RunContext;
  session: Session;
}

/** Takes turns until the run is decided. A decision aborts the scope, which throws out of whatever is awaited. */
export async function takeTurns(life: Lifecycle, run: Run): Promise<void> {
  let opened: OpenSession | undefined;
  while (await hasInput(life, run)) {
    if (!opened?.session.alive || opened.context.scope.released) {
      await opened?.context.scope.release();
      opened = await open(life, run);
    }
    if (!opened || (await takeTurn(life, run, opened))) continue;
    await opened.context.scope.release();
    opened = undefined;
  }
}

/** Waits on the run's children, or a person's answer, until there is something for a turn. False when the run is decided instead. */
async function hasInput(life: Lifecycle, run: Run): Promise<boolean> {
  const address = addressOf(run.child.id);
  const check = (): boolean | LastStep | undefined => {
    const step = completeIfIdle(life, run);
    if (run.row.outcome) return false;
    return step ?? (pressing(life, address).length > 0 || undefined);
  };
  const wait = (): Promise<boolean | LastStep> => life.changes.until(address, check, run.scope.signal);
  const next = check() ?? (await run.during({ on: "children" }, wait));
  if (typeof next === "boolean") return next;
  await (typeof next === "function" ? untilReady(life, run).then(next) : next);
  return hasInput(life, run);
}

/** The check that nothing is left and the decision are one step. Gives the step that stands in the way, if one does. */
function completeIfIdle(life: Lifecycle, run: Run): LastStep | undefined {
  const address = addressOf(run.child.id);
  if (run.row.outcome || run.waitsFor("answer")) return undefined;
  if (life.liveChildren(address).size > 0 || life.store.inbox(address).length > 0) return undefined;
  const step = life.hooks.map((hook) => hook.beforeCompletion?.(run)).find(Boolean);
  if (!step) decide(life, run, { state: "completed" });
  return step;
}

/** Nothing, if the launch failed and the run is to try again. */
async function open(life: Lifecycle, run: Run): Promise<OpenSession | undefined> {
  const { signal } = run.scope;
  await untilReady(life, run);
  const scope = run.scope.nest();
  run.sessionScope = scope;
  try {
    for (const hook of life.hooks) await hook.beforeSession?.(run);
    signal.throwIfAborted();
    const context = contextFor(life, run, scope);
    return { context, session: await abortable(life.driver.open(context), signal) };
  } catch (error) {
    if (!rescued(life, run, failureOf(error), false)) throw error;
    await scope.release();
    return undefined;
  }
}

/** Waits for what a run needs before it opens a session: whatever a hook waits for, an environment, and a slot. */
async function untilReady(life: Lifecycle, run: Run): Promise<void> {
  const { changes, driver, slots } = life;
  const { id } = run.child;
  const { signal } = run.scope;
  signal.throwIfAborted();
  const countOn = run.deadline?.hold();
  for (const hook of life.hooks) {
    const held = hook.beforeSlot?.(run);
    if (held) await held;
  }
  if (!run.env && driver.needsEnvironment(life.child(id))) {
    slots.leave(run.slot);
    await run.during({ on: "caller" }, () => changes.until(`state:${id}`, () => run.env, signal));
  }
  signal.throwIfAborted();
  let granted = (): void => undefined;
  const slot = new Promise<void>((resolve) => {
    granted = resolve;
  });
  if (!slots.request(run.slot, granted)) await run.during({ on: "slot" }, () => abortable(slot, signal));
  signal.throwIfAborted();
  countOn?.();
}

/** Whether a hook has the run go on in spite of this failure. */
export function rescued(life: Lifecycle, run: Run, failure: Failure, prompted: boolean): boolean {
  return !run.row.outcome && life.hooks.some((hook) => hook.beforeFailure?.(run, failure, prompted));
}

/** Whether the session can take another. Not if the agent has yet to go quiet, since what it says names no turn. */
async function takeTurn(life: Lifecycle, run: Run, { context, session }: OpenSession): Promise<boolean> {
  run.scope.signal.throwIfAborted();
  countTurn(life, run);
  const turn = new Turn(run.row.generation + 1);
  run.turn = turn;
  run.save({ generation: turn.generation, inFlight: true });
  const settled = new Promise<TurnResult>((resolve) => {
    turn.onSettled((result) => {
      unlessHalted(life, () => afterTurn(life, run, result));
      resolve(result);
    });
  });
  for (const hook of life.hooks) hook.turnStarted?.(run, turn);
  const input = carry(life, run, turn);
  await life.store.saved();
  if (turn.result) {
    input.unsent();
    return true;
  }

  context.endMessage();
  run.prompted = session;
  const quiet = session.prompt(turn, input).catch((error) => {
    if (!turn.result) turn.settle({ state: "failed", error: failureOf(error) });
  });
  const { state } = await settled;
  return (await within(life.clock, GRACE, quiet)) && state !== "failed";
}

/** Runs inside `settle`, after the turn's leases have closed, so nothing can come between the turn and the run. */
function afterTurn(life: Lifecycle, run: Run, result: TurnResult): void {
  run.turn = undefined;
  run.prompted = undefined;
  run.save({ inFlight: false });
  if (result.state === "cancelled") decide(life, run, result);
  if (result.state === "failed" && !rescued(life, run, result.error, true)) decide(life, run, result);
  promoteChildren(life, run);
  void completeIfIdle(life, run);
}

function countTurn(life: Lifecycle, run: Run): void {
  const { id, turns, spec } = life.child(run.child.id);
  if (turns >= spec.limits.turns) {
    const message = `It took ${turns} turns with no prompt from a caller, so agents may be waking each other in a loop.`;
    throw new RunFailure(fail("budget", message, "Send it a follow-up to go on, or raise limits.turns."));
  }
  life.store.updateChild(id, { turns: turns + 1 });
}
