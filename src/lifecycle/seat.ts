import type { Seat } from "./driver.js";
import { unlessHalted } from "./halt.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Scope } from "./release.js";
import type { Run } from "./run.js";
import { readChain, record } from "./transcript.js";
import { addUsage } from "./usage.js";

/** What a driver may do to its run. An agent that outlives its scope writes nothing after the run's outcome. */
export function seatFor(life: Lifecycle, run: Run, scope: Scope): Seat {
  const { id } = run.child;
  let opens = true;
  const whileSeated =
    <Args extends unknown[]>(act: (...args: Args) => void) =>
    (...args: Args): void => {
      if (!scope.released) unlessHalted(life, () => act(...args));
    };

  return {
    child: life.child(id),
    env: run.env ?? {},
    clock: life.clock,
    scope,
    record: whileSeated((entry) => {
      const said = entry.kind === "text";
      record(life, run, { ...entry, opens: said && opens });
      if (said) opens = false;
    }),
    endMessage() {
      opens = true;
    },
    history: () => readChain(life.store, id),
    spend: whileSeated((usage) => addUsage(life, run, usage)),
    warn: whileSeated((warning) => run.warn(warning)),
    waitOn: (waiting) => run.waitOn(waiting),
    remember: whileSeated((changes) => life.store.updateChild(id, changes)),
  };
}
