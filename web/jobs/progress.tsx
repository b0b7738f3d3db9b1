import type { JSX } from "preact";
import { isLive } from "../../src/lifecycle/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { joinWithDots } from "../parts/labels.js";

const STAGES = ["merged", "completed", "failed", "cancelled", "live"] as const;

export type Stage = (typeof STAGES)[number];

/** A job's children by how far they have come, as a bar and in words. */
export function Progress({ members }: { members: Standing[] }): JSX.Element {
  const counts = countStages(members);
  return (
    <div class="progress">
      <div class="stages" aria-hidden="true">
        {counts.map(([stage, count]) => (
          <span key={stage} data-stage={stage} style={{ flexGrow: count }} />
        ))}
      </div>
      <p class="facts">{joinWithDots(...counts.map(([stage, count]) => `${count} ${stage}`))}</p>
    </div>
  );
}

/** Without the stages that nobody is at. */
export function countStages(members: Standing[]): [Stage, number][] {
  const stages = members.map(stageOf);
  const counts = STAGES.map((stage): [Stage, number] => [stage, stages.filter((one) => one === stage).length]);
  return counts.filter(([, count]) => count > 0);
}

export function stageOf({ child: { state }, merge }: Standing): Stage {
  if (isLive(state)) return "live";
  return merge?.state === "merged" ? "merged" : state;
}
