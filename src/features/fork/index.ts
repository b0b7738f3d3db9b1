import { BroodError } from "../../lifecycle/failures/errors.js";
import type { Lifecycle } from "../../lifecycle/lifecycle.js";
import type { ChildRow, Spec } from "../../lifecycle/store.js";

export const FORK_BRIEFING =
  "You are a fork. The conversation so far is another agent's, and is only background for you: do not go on with " +
  "its work, and do not wait for a tool call or a child of its own. Do only the task that follows.";

/** A fork is a child whose chain goes on from where its source's stands now. The source is not touched. */
export function originIn(life: Lifecycle, source: ChildRow): Spec["origin"] {
  if (source.spec.origin) {
    throw new BroodError(
      "refused",
      `${source.id} is a fork, and a fork cannot fork. Start a child with a prompt that says all it needs.`,
    );
  }
  return { child: source.id, position: life.store.lastPosition(source.id) };
}
