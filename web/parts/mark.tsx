import type { JSX } from "preact";
import type { Verdict } from "../../src/records.js";
import { Icon, type IconName } from "./icon.js";

const OF_VERDICT: Record<Verdict["state"], IconName> = {
  passed: "completed",
  failed: "failed",
  flaky: "asking",
  overruled: "asking",
};

export function Mark({ tone, text }: { tone: IconName; text: string }): JSX.Element {
  return (
    <span class="mark" data-tone={tone}>
      <Icon name={tone} /> {text}
    </span>
  );
}

export function VerdictMark({ gate, state }: Verdict): JSX.Element {
  return <Mark tone={OF_VERDICT[state]} text={`${gate} ${state}`} />;
}
