import type { ChildRow } from "../lifecycle/store.js";
import { checksBriefing } from "../patterns/checks.js";
import { COORDINATOR_BRIEFING } from "../patterns/coordinator.js";
import { FORK_BRIEFING } from "../patterns/fork.js";
import { teamBriefing } from "../patterns/team.js";
import { optionsOf } from "./options.js";

/** A child's standing orders: its definition's instructions, and those of the patterns that it is part of. */
export function instructionsFor(child: ChildRow): string {
  const options = optionsOf(child);
  return [
    options.instructions,
    options.coordinator && COORDINATOR_BRIEFING,
    ...teamBriefing(child),
    ...checksBriefing(options),
    child.spec.origin && FORK_BRIEFING,
  ]
    .filter(Boolean)
    .join("\n\n");
}
