import { failureOf } from "../failures/describe.js";
import { decide } from "./decision.js";
import { enter, isPrompt, post, unread } from "./delivery.js";
import type { Environment } from "./driver.js";
import { addressOf, type Lifecycle } from "./lifecycle.js";
import { move, registerRun } from "./registration.js";
import type { Run } from "./run.js";
import { record } from "./transcript.js";
import { work } from "./work.js";

/** Sets a registered run going, with what is in its inbox. */
export function start(life: Lifecycle, run: Run, env: Environment | undefined): void {
  run.env = env;
  if (!env) life.withoutEnvironment.add(run);
  if (!run.row.outcome) enter(life, run, unread(life.store, addressOf(run.child.id)));
  run.ended = conduct(life, run);
  life.changes.announce("tree");
}

/** Starts a new background run of an ended child, if something has arrived that is meant to wake it. */
export function wake(life: Lifecycle, id: string, env: Environment | undefined): void {
  if (life.live.has(id)) return;
  const child = life.child(id);
  const items = unread(life.store, addressOf(id));
  if (life.isClosing(child) || !items.some((item) => !item.enteredRun && item.wakes.includes(child.state))) return;
  start(life, registerRun(life, child, "background"), env);
}

/** Every run's whole life: work, then decide, release and publish, by whichever route it ends. */
async function conduct(life: Lifecycle, run: Run): Promise<void> {
  try {
    await life.store.saved();
    await work(life, run);
  } catch (error) {
    if (!run.row.outcome) decide(life, run, { state: "failed", error: failureOf(error) });
  } finally {
    await Promise.allSettled([life.store.saved()]);
    await run.scope.release();
    await Promise.all(run.cancelled.map((child) => child.ended));
  }
  publish(life, run);
}

/** One transaction: the state, the outcome message, the report in the parent's inbox, and whom that wakes. */
function publish(life: Lifecycle, run: Run): void {
  const { id, ancestors, reportsTo } = run.child;
  const { outcome, number } = run.row;
  if (!outcome) throw new Error(`Run ${number} of ${id} stopped working undecided.`);
  if (outcome.state === "cancelled" && unread(life.store, addressOf(id)).some((item) => isPrompt(item))) {
    run.save({ warnings: [...run.row.warnings, "A prompt had not reached it yet. Its next turn will carry it."] });
  }
  const of = { child: id, run: number };
  move(life, id, outcome.state);
  record(life, run, { kind: "outcome", data: of });
  post(life, {
    to: reportsTo,
    content: { type: "report", of },
    wakes: outcome.state === "cancelled" ? [] : ["completed"],
  });
  life.dismiss(run);

  wake(life, id, run.env);
  if (ancestors[0] !== undefined) wake(life, ancestors[0], run.env);
  // In this order, a call that waits for this very child takes the report before anything else can.
  life.changes.announce(`state:${id}`, reportsTo, "tree");
}
