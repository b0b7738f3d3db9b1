import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import { waitingPhrase } from "../../src/format.js";
import { type Child, isLive } from "../../src/records.js";
import type { Activity } from "../../src/supervisor/api.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { Icon } from "../parts/icon.js";
import { elapsed, joinWithDots, moment, nameOf, statusIcon, usageLabel, withLocalTimes } from "../parts/labels.js";
import { linkTo } from "../selection.js";
import type { Branch } from "./arrange.js";

export const ROW_HEIGHT = 76;

interface Props extends Branch {
  top: number;
  standing?: Standing;
  activity?: Activity;
  selected: boolean;
  current: boolean;
  folded: boolean;
  onFold(shut: boolean): void;
}

export function TreeRow(props: Props): JSX.Element {
  const { child, depth, below, liveBelow, top, standing, activity, selected, current, folded, onFold } = props;
  const toggle = (event: Event): void => {
    event.preventDefault();
    onFold(!folded);
  };
  return (
    <a
      href={linkTo(child.id)}
      tabIndex={-1}
      id={`row-${child.id}`}
      class="row"
      role="treeitem"
      aria-level={depth + 1}
      aria-selected={selected}
      aria-expanded={below > 0 ? !folded : undefined}
      data-current={current}
      data-tone={statusIcon(child, standing?.outcome)}
      style={{ top: `${top}px`, height: `${ROW_HEIGHT}px`, "--depth": depth }}
    >
      <span class="fold" aria-hidden="true" onClick={below > 0 ? toggle : undefined}>
        {below > 0 && <Icon name="chevron" />}
      </span>
      <Icon name={statusIcon(child, standing?.outcome)} />
      <span class="strip">
        <b>{nameOf(child)}</b> <span class="task">{printable(child.task)}</span>{" "}
        <time>{activity && elapsed(activity)}</time>
      </span>
      <span class="strip">
        <span class="doing">{withLocalTimes(doingOf(child, activity, standing))}</span>
        {liveBelow > 0 && (folded || !isLive(child.state)) && (
          <span class="state" data-tone="working">
            {liveBelow} live below
          </span>
        )}
      </span>
      <span class="strip facts">
        <span>
          {joinWithDots(
            child.agent,
            child.endedAt ? moment(child.endedAt) : child.state,
            child.job,
            child.unread > 0 && `${child.unread} unread`,
          )}
        </span>
        <span>{usageLabel(folded ? child.treeUsage : child.usage)}</span>
      </span>
    </a>
  );
}

function doingOf({ state, waiting }: Child, activity: Activity | undefined, standing?: Standing): string {
  if (waiting?.on === "permission") return `Asks for ${waiting.asks}`;
  if (waiting?.on === "answer") return `Asks: ${waiting.asks}`;
  if (waiting) return waitingPhrase(waiting).replace(/^w/, "W");
  if (isLive(state)) return activity?.stalled ? "Silent for a while" : (activity?.doing ?? "Working");
  if (state === "failed") return activity?.doing ? `Failed: ${activity.doing}` : "Failed";
  const { outcome = state, reason } = standing ?? {};
  return [outcome.replace(/^./, (initial) => initial.toUpperCase()), reason].filter(Boolean).join(": ");
}
