import { fail } from "../failures/describe.js";
import { decide } from "./decision.js";
import { giveBack, isPrompt, spend } from "./delivery.js";
import type { Lifecycle } from "./lifecycle.js";
import { admit, move } from "./registration.js";
import type { Run } from "./run.js";
import { start } from "./run-loop.js";
import { rescued } from "./turn-loop.js";

/**
 * Takes up what a supervisor that died has left. An outcome that was stored is published as it is. A turn in flight
 * has failed, and is never sent again, since nobody knows how far it got. Every other run goes on, in the background.
 * Resolves when the runs that were cut off have their reports.
 */
export function recover(life: Lifecycle): Promise<void> {
  return takeUp(life, (run) => run.row.inFlight, "The supervisor stopped in the middle of this turn.");
}

/** For a supervisor whose runs were to end with it: none goes on, and their reports wake nobody. */
export async function abandon(life: Lifecycle): Promise<void> {
  life.stopped = true;
  await takeUp(life, () => true, "The command that supervised this run was killed.");
  life.stopped = false;
}

async function takeUp(life: Lifecycle, isCutOff: (run: Run) => boolean, why: string): Promise<void> {
  for (const item of life.store.leasedItems()) (isPrompt(item) ? spend : giveBack)(life.store, item);

  const runs: Run[] = [];
  for (const child of life.store.children("live")) {
    const row = life.store.run(child.id, child.run);
    if (!row) throw new Error(`The store has no run ${child.run} of ${child.id}.`);
    if (child.state === "foreground") move(life, child.id, "background");
    runs.push(admit(life, child, row));
  }
  for (const run of runs) {
    const error = isCutOff(run) && fail("interrupted", why);
    if (error && !life.stopped && rescued(life, run, error, true)) run.save({ inFlight: false });
    else if (error) decide(life, run, { state: "failed", error });
    start(life, run, undefined, true);
  }
  await Promise.all(runs.filter((run) => run.row.outcome).map((run) => run.ended));
}
