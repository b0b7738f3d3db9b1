import type { JSX } from "preact";
import { OUTCOMES } from "../../src/format.js";
import type { TaskOutcome } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { joinWithDots } from "../parts/labels.js";

/** A job's tasks by their outcomes, as a bar and in words. */
export function Progress({ members }: { members: Standing[] }): JSX.Element {
  const counts = countOutcomes(members);
  return (
    <div class="progress">
      <div class="stages" aria-hidden="true">
        {counts.map(([outcome, count]) => (
          <span key={outcome} data-outcome={outcome} style={{ flexGrow: count }} />
        ))}
      </div>
      <p class="facts">{joinWithDots(...counts.map(([outcome, count]) => `${count} ${outcome}`))}</p>
    </div>
  );
}

/** Without the outcomes that no task has. */
export function countOutcomes(members: Standing[]): [TaskOutcome, number][] {
  const counts = OUTCOMES.map((each): [TaskOutcome, number] => [
    each,
    members.filter(({ outcome }) => outcome === each).length,
  ]);
  return counts.filter(([, count]) => count > 0);
}
