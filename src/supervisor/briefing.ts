import { checksBriefing } from "../features/checks/index.js";
import { COORDINATOR_BRIEFING } from "../features/coordinator/index.js";
import { FORK_BRIEFING } from "../features/fork/index.js";
import { teamBriefing } from "../features/team/task-list.js";
import type { ChildRow } from "../lifecycle/store.js";
import { optionsOf } from "./run-options.js";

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
