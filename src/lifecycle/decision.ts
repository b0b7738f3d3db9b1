import { addressOf, type Lifecycle } from "./lifecycle.js";
import { promoteChildren } from "./promotion.js";
import type { Outcome } from "./records.js";
import type { Run } from "./run.js";

/**
 * The first step of a run's end: stores the outcome, unseen, and stops the work. Only the first call counts.
 * This is also where a cancel spreads: to the children that a call is waiting for, and to no others.
 */
export function decide(life: Lifecycle, run: Run, outcome: Outcome): void {
  if (run.row.outcome) return;
  run.save({ outcome, said: life.store.lastSaid(run.child.id, run.row.number) });
  if (outcome.state === "cancelled") {
    for (const child of life.liveChildren(addressOf(run.child.id))) {
      if (!child.call) continue;
      run.cancelled.push(child);
      decide(life, child, outcome);
    }
  }
  promoteChildren(life, run);
  run.turn?.settle(outcome);
  run.scope.abort();
}
