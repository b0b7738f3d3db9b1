import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import type { Standing } from "../../src/supervisor/overview/index.js";

/** Says, beside a button that sends a follow-up, where the work that comes of it lands. */
export function FollowUpNote({ standing }: { standing?: Standing }): JSX.Element | null {
  const { terms, landsFollowUps, outcome } = standing ?? {};
  if (outcome === "dropped") return <p class="facts">What it changes lands only once you put it back.</p>;
  if (!terms || !landsFollowUps) return null;
  const check = terms.check?.trim() ? `if this passes: ${terms.check}` : "with no check.";
  return <p class="facts">{printable(`What it changes lands on ${terms.branch}, ${check}`)}</p>;
}
