import type { Failure } from "../failures/failure.js";
import type { Lifecycle } from "./lifecycle.js";

/**
 * The store has broken, so nothing more can be decided or published. Every run is stopped and released, every wait
 * ends with the store's error, and the next start takes up what is stored, exactly as after a crash.
 */
export function halt(life: Lifecycle): void {
  life.stopped = true;
  life.halted = true;
  const error: Failure = { kind: "interrupted", message: "The store broke." };
  const runs = [...life.live.values()];
  for (const run of runs) run.row.outcome ??= { state: "failed", error };
  for (const run of runs) {
    run.turn?.settle({ state: "failed", error });
    run.scope.abort();
  }
  life.changes.announceAll();
}

/** For what is called by an event or a timer, which has no caller to throw to if the store breaks under it. */
export function unlessHalted(life: Lifecycle, act: () => void): void {
  try {
    if (!life.halted) act();
  } catch (error) {
    if (!life.halted) throw error;
  }
}
