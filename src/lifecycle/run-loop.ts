import { fail, failureOf } from "../failures/describe.js";
import { Deadline } from "./clock.js";
import { decide } from "./decision.js";
import { enter, isPrompt, post, pressing, retractTasks, unread } from "./delivery.js";
import type { Environment } from "./driver.js";
import { unlessHalted } from "./halt.js";
import { addressOf, childAt, type Lifecycle } from "./lifecycle.js";
import { move, registerRun } from "./registration.js";
import type { Run } from "./run.js";
import type { Address } from "./store.js";
import { record } from "./transcript.js";
import { takeTurns } from "./turn-loop.js";

/** Sets a registered run going, with what is in its inbox. After a restart it is `takenUp`. */
export function start(life: Lifecycle, run: Run, env: Environment | undefined, takenUp = false): void {
  run.env = env;
  run.deadline = deadlineFor(life, run);
  if (!env) life.withoutEnvironment.add(run);
  for (const hook of life.hooks) hook.runStarted?.(run, takenUp);
  if (!run.row.outcome && run.row.generation === 0) enter(life, run, unread(life.store, addressOf(run.child.id)));
  run.ended = runToEnd(life, run);
  life.changes.announce("tree");
}

/**
 * Starts a new background run of an ended child, if something has arrived that is meant to wake it.
 * It gets the environment of its last run, or `env` if that is forgotten.
 */
export function wake(life: Lifecycle, inbox: Address, env: Environment | undefined): void {
  const id = childAt(inbox);
  if (id === undefined || life.live.has(id)) return;
  const child = life.child(id);
  const waking = pressing(life, inbox).filter((item) => !item.enteredRun && item.wakes.includes(child.state));
  if (life.isClosing(child) || waking.length === 0) return;
  for (const item of waking.filter(isPrompt)) life.store.saveItem({ ...item, wakes: [] });
  start(life, registerRun(life, child, "background"), life.lastEnvironments.get(id) ?? env);
}

/** Every run's whole life: work, then decide, release and publish, by whichever route it ends. */
async function runToEnd(life: Lifecycle, run: Run): Promise<void> {
  try {
    await life.store.saved();
    await takeTurns(life, run);
  } catch (error) {
    if (!run.row.outcome) unlessHalted(life, () => decide(life, run, { state: "failed", error: failureOf(error) }));
  } finally {
    await Promise.allSettled([life.store.saved(), life.endings.turn()]);
    await run.scope.release();
    await Promise.all(run.cancelled.map((child) => child.ended));
  }
  unlessHalted(life, () => publish(life, run));
  if (!life.halted) return;
  life.dismiss(run);
  life.changes.announceAll();
}

/** One transaction: the state, the outcome message, the report in the parent's inbox, and whom that wakes. */
function publish(life: Lifecycle, run: Run): void {
  const { id, reportsTo } = run.child;
  const { outcome, number } = run.row;
  if (!outcome) throw new Error(`Run ${number} of ${id} stopped working undecided.`);
  if (outcome.state === "cancelled") retractPrompts(life, run);
  const of = { child: id, run: number };
  run.save({ endedAt: life.clock.now() });
  move(life, id, outcome.state);
  record(life, run, { kind: "outcome", data: of });
  post(life, {
    to: reportsTo,
    content: { type: "report", of },
    wakes: outcome.state === "cancelled" ? [] : ["completed"],
    quiet: run.row.amongPeers && outcome.state !== "failed",
  });
  life.dismiss(run);
  for (const hook of life.hooks) hook.runEnded?.(run);

  wake(life, addressOf(id), run.env);
  wake(life, reportsTo, run.env);
  // In this order, a call that waits for this very child takes the report before anything else can.
  life.changes.announce(`state:${id}`, reportsTo, "tree");
}

/** To cancel a run is to take back its prompt, even one that was never sent. A follow-up that was queued stays. */
function retractPrompts(life: Lifecycle, run: Run): void {
  retractTasks(life.store, run.child.id);
  if (!unread(life.store, addressOf(run.child.id)).some(isPrompt)) return;
  run.save({ warnings: [...run.row.warnings, "A follow-up had not reached it yet. Its next turn will carry it."] });
}

function deadlineFor(life: Lifecycle, run: Run): Deadline | undefined {
  const { timeout } = life.child(run.child.id).spec;
  if (timeout === undefined) return undefined;
  const deadline = new Deadline(life.clock, timeout, () => {
    const error = fail("timeout", `It did not finish within ${timeout / 1000} s.`);
    unlessHalted(life, () => decide(life, run, { state: "failed", error }));
  });
  run.scope.defer(() => deadline.hold());
  return deadline;
}
