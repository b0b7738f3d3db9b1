import { systemClock } from "../../../lifecycle/clock.js";
import type { Environment, RunContext } from "../../../lifecycle/driver.js";
import type { Scope } from "../../../lifecycle/release.js";
import type { Peer } from "../peer.js";
import type { HomeSide, Opening } from "../protocol.js";

/** A seat on a worker, which passes all that it is told on to the one at home, in order. */
export function relayContext(
  home: Peer<HomeSide>,
  { child, history }: Opening,
  here: { cwd: string; env: Environment; scope: Scope },
): RunContext {
  return {
    child: { ...child, spec: { ...child.spec, cwd: here.cwd } },
    env: here.env,
    clock: systemClock,
    scope: here.scope,
    history: () => history,
    record: (entry) => home.tell("record", entry),
    endMessage: () => home.tell("endMessage", null),
    spend: (usage) => home.tell("spend", usage),
    warn: (warning) => home.tell("warn", warning),
    remember: (facts) => home.tell("remember", facts),
    waitOn(waiting) {
      home.tell("waiting", waiting);
      return () => home.tell("waiting", null);
    },
  };
}
