import { type Environment, type RunContext, type Scope, systemClock } from "../../../lifecycle/index.js";
import type { Peer } from "../peer.js";
import type { OpenRequest, SupervisorSide } from "../protocol.js";

/** The RunContext on a worker. It forwards every call to the supervisor's, in order. */
export function relayContext(
  supervisor: Peer<SupervisorSide>,
  { child, history }: OpenRequest,
  here: { cwd: string; env: Environment; scope: Scope },
): RunContext {
  return {
    child: { ...child, spec: { ...child.spec, cwd: here.cwd } },
    env: here.env,
    clock: systemClock,
    scope: here.scope,
    history: () => history,
    record: (entry) => supervisor.tell("record", entry),
    endMessage: () => supervisor.tell("endMessage", null),
    spend: (usage) => supervisor.tell("spend", usage),
    warn: (warning) => supervisor.tell("warn", warning),
    remember: (facts) => supervisor.tell("remember", facts),
    waitOn(waiting) {
      supervisor.tell("waiting", waiting);
      return () => supervisor.tell("waiting", null);
    },
  };
}
