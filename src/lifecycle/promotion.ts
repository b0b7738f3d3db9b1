// Law 5. Promoted without loss.
import { addressOf, type Lifecycle } from "./lifecycle.js";
import { move } from "./registration.js";
import type { Run } from "./run.js";

/**
 * Lets a foreground run go on in the background. Its turn is not touched: the call that waited for it hears of the
 * change and returns. A run that is already ending stays as it is, so that its waiter gets the report.
 */
export function promote(life: Lifecycle, run: Run): void {
  if (!run.call || run.row.outcome) return;
  run.call = undefined;
  run.save({ promotedAt: life.clock.now() });
  move(life, run.child.id, "background");
  life.changes.announce(`state:${run.child.id}`, "tree");
}

/** When a turn ends, so have the calls that it made. */
export function promoteChildren(life: Lifecycle, parent: Run): void {
  const address = addressOf(parent.child.id);
  for (const child of life.liveChildren(address)) {
    if (child.call?.address === address) promote(life, child);
  }
}
