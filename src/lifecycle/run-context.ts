import { decide } from "./decision.js";
import type { RunContext } from "./driver.js";
import { unlessHalted } from "./halt.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Scope } from "./release.js";
import type { Run } from "./run.js";
import { readChain, record } from "./transcript.js";

const MOST_WARNINGS = 100;

/** An agent that outlives its scope writes nothing after the run's outcome. */
export function contextFor(life: Lifecycle, run: Run, scope: Scope): RunContext {
  const { id } = run.child;
  let opens = true;
  const untilReleased =
    <Args extends unknown[]>(act: (...args: Args) => void) =>
    (...args: Args): void => {
      if (!scope.released) unlessHalted(life, () => act(...args));
    };

  return {
    child: life.child(id),
    env: run.env ?? {},
    clock: life.clock,
    scope,
    record: untilReleased((entry) => {
      const said = entry.kind === "text";
      for (const hook of life.hooks) {
        const error = hook.beforeEntry?.(run, entry, said && opens);
        if (error) return decide(life, run, { state: "failed", error });
      }
      record(life, run, { kind: entry.kind, text: entry.text, data: entry.data, opens: said && opens });
      if (said) opens = false;
    }),
    endMessage() {
      opens = true;
    },
    history: () => readChain(life.store, id),
    spend: untilReleased((usage) => {
      for (const hook of life.hooks) hook.usageReported?.(run, usage);
    }),
    warn: untilReleased((warning) => {
      run.warn(run.row.warnings.length < MOST_WARNINGS ? warning : "Further warnings are left out.");
    }),
    waitOn: (waiting) => run.waitOn(waiting),
    remember: untilReleased((changes) => {
      life.store.updateChild(id, changes);
      life.changes.announce("tree");
    }),
  };
}
