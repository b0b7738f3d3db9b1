import type { JSX } from "preact";
import { OUTCOMES, type Outcomes } from "../../src/records.js";
import { joinWithDots, outcomeIcon } from "../parts/labels.js";

/** A job's tasks by their outcomes, as a bar and in words. */
export function Progress({ outcomes }: { outcomes: Outcomes }): JSX.Element {
  const found = OUTCOMES.filter((outcome) => outcomes[outcome]);
  return (
    <div class="progress">
      <div class="stages" aria-hidden="true">
        {found.map((outcome) => (
          <span key={outcome} data-tone={outcomeIcon(outcome)} style={{ flexGrow: outcomes[outcome] }} />
        ))}
      </div>
      <p class="facts">{joinWithDots(...found.map((outcome) => `${outcomes[outcome]} ${outcome}`))}</p>
    </div>
  );
}
