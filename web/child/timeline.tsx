import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { formatDuration } from "../../src/format.js";
import type { Child } from "../../src/records.js";
import type { TimedRun } from "../../src/supervisor/api.js";
import type { Board } from "../daemon/board.js";
import { useAnswer } from "../daemon/polls.js";
import { ErrorMessage } from "../parts/action.js";
import { Icon, type IconName } from "../parts/icon.js";
import { elapsed, joinWithDots, nameOf, statusIcon } from "../parts/labels.js";
import { useRows } from "../parts/rows.js";
import { linkTo } from "../selection.js";
import { arrange } from "../tree/arrange.js";

const LANE_HEIGHT = 40;

/** Where a moment stands on the axis, from 0 to 100. Without one, now. */
type Scale = (moment?: string) => number;

/** The whole tree that a child is in, one lane a child. */
export function Timeline({ child, board }: { child: Child; board: Board }): JSX.Element {
  const { answer: runs, error } = useAnswer("timeline", { id: child.id }, board);
  const lanes = useMemo(() => lanesOf(runs ?? [], board.children), [runs, board]);
  const { ref, height, inView } = useRows(lanes, LANE_HEIGHT);
  const outcomes = useMemo(() => new Map(board.standings.map((one) => [one.child.id, one.outcome])), [board]);
  const iconOf = (one: Child): IconName => statusIcon(one, outcomes.get(one.id));
  const now = Date.now();
  const timeOf = (moment?: string): number => (moment ? Date.parse(moment) : now);
  const start = runs?.reduce((least, run) => Math.min(least, timeOf(run.startedAt)), now) ?? now;
  const end = runs?.reduce((most, run) => Math.max(most, timeOf(run.deliveredAt ?? run.endedAt)), start) ?? now;
  // Four ticks, each a whole number of seconds.
  const length = Math.ceil((end - start + 1) / 4000) * 4000;
  const scale: Scale = (moment) => ((timeOf(moment) - start) / length) * 100;

  return (
    <section class="timeline" aria-label="Timeline" aria-busy={!runs}>
      {error && <ErrorMessage message={error} />}
      <div class="axis">
        {runs && [0, 1, 2, 3].map((tick) => <span key={tick}>{formatDuration((tick * length) / 4)}</span>)}
      </div>
      <div class="lanes" ref={ref}>
        <div class="rows" style={{ height: `${height}px` }}>
          {inView.map(({ row, top }) => (
            <a
              key={row.child.id}
              class="lane"
              href={linkTo(row.child.id)}
              aria-current={row.child.id === child.id}
              style={{ top: `${top}px`, height: `${LANE_HEIGHT}px`, "--depth": row.depth }}
            >
              <span class="label" data-tone={iconOf(row.child)}>
                <Icon name={iconOf(row.child)} /> <span>{nameOf(row.child)}</span>
              </span>
              <span class="track">
                {row.runs.map((run) => (
                  <Bar key={run.run} run={run} scale={scale} />
                ))}
                {[...new Set(row.received.map((at) => scale(at).toFixed(1)))].map((left) => (
                  <i key={left} class="delivery" role="img" aria-label="Took a report" style={{ left: `${left}%` }} />
                ))}
              </span>
            </a>
          ))}
        </div>
      </div>
      <p class="legend">
        <span>
          <i class="promotion" /> promoted
        </span>
        <span>
          <i class="unread" /> its report waits
        </span>
        <span>
          <i class="delivery" /> took a report
        </span>
      </p>
    </section>
  );
}

function Bar({ run, scale }: { run: TimedRun; scale: Scale }): JSX.Element {
  const { state, startedAt, promotedAt, endedAt, deliveredAt } = run;
  const between = (from?: string, to?: string) => ({ left: `${scale(from)}%`, width: `${scale(to) - scale(from)}%` });
  const about = joinWithDots(`Run ${run.run}`, state, elapsed(run));
  return (
    <>
      {deliveredAt && <i class="unread" style={between(endedAt, deliveredAt)} />}
      <i
        class="bar"
        role="img"
        aria-label={about}
        title={about}
        data-tone={endedAt ? state : "working"}
        style={between(startedAt, endedAt)}
      />
      {promotedAt && <i class="promotion" role="img" aria-label="Promoted" style={{ left: `${scale(promotedAt)}%` }} />}
    </>
  );
}

interface Lane {
  child: Child;
  depth: number;
  runs: TimedRun[];
  /** When its children's reports entered its transcript. */
  received: string[];
}

function lanesOf(runs: TimedRun[], children: Child[]): Lane[] {
  const members = new Set(runs.map((run) => run.child));
  const branches = arrange(children.filter(({ id }) => members.has(id)));
  const lanes = new Map(
    branches.map((branch): [string, Lane] => [branch.child.id, { ...branch, runs: [], received: [] }]),
  );
  for (const run of runs) {
    const lane = lanes.get(run.child);
    lane?.runs.push(run);
    if (run.deliveredAt) lanes.get(lane?.child.parent ?? "")?.received.push(run.deliveredAt);
  }
  return [...lanes.values()];
}
