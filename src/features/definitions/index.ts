import { BroodError, printable } from "../../lifecycle/index.js";
import { worktreePlanOf } from "../../worktrees/index.js";
import { type ChosenAgent, type Draft, defineFeature } from "../feature.js";
import { deniesSome, limitsOfChild } from "../permissions/index.js";
import { boundsOf } from "../sandbox/index.js";

/** Refuses a child that would be less confined than its definition asks. */
export const definitions = defineFeature({
  hooks: () => ({ plan: (draft) => requireConfinement(draft.agent, draft) }),
});

/** The agents that read in their own directory unasked, whatever they are told. */
const FREE_READERS = ["codex", "copilot"];

/** Throws unless this agent can be held to its definition and to the child's limits, where that child works. */
export function requireConfinement(agent: ChosenAgent, child: Pick<Draft, "spec">): void {
  const refusal = (cause: string): BroodError => new BroodError("refused", printable(`${agent.name} ${cause}`));
  if (agent.isolated && !worktreePlanOf(child)) {
    const advice = "Start the child in a git repository, with --worktree.";
    throw refusal(`is defined with "isolation: worktree", and would have no worktree of its own. ${advice}`);
  }
  if (agent.sandboxed && !boundsOf(child)) throw refusal('is defined with "sandbox". Give --sandbox.');
  // Whoever may run any command may read with that.
  const mustNotRead = [...limitsOfChild(child), agent.limits ?? []].some(
    (limits) => deniesSome(limits, "read") && deniesSome(limits, "execute"),
  );
  if (mustNotRead && FREE_READERS.includes(agent.dialect ?? "")) {
    const advice = "Choose another agent, or add Read to the definition's tools.";
    throw refusal(`would read files that a definition forbids, since ${agent.dialect} does not ask to read. ${advice}`);
  }
}
