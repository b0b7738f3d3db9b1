import { isoTime } from "../../lifecycle/clock.js";
import type { Lifecycle } from "../../lifecycle/lifecycle.js";
import { reportId } from "../../lifecycle/transcript.js";
import type { TimedRun } from "../api.js";
import { timesOf } from "./activity.js";

/** Every run in a tree, by child and then by number. */
export function timelineOf({ store }: Lifecycle, root: string): TimedRun[] {
  const children = store.children({ root });
  const parents = new Set(children.flatMap(({ ancestors }) => ancestors));
  const entered = [...parents].flatMap((parent) => store.reportsEntered(parent));
  const deliveries = new Map(entered.map(({ at, of }) => [reportId(of), isoTime(at)]));

  return children.flatMap(({ id, run: runs, state }) =>
    Array.from({ length: runs }, (_, before) => store.run(id, before + 1) ?? [])
      .flat()
      .map((row) => {
        const deliveredAt = deliveries.get(reportId({ child: id, run: row.number }));
        const ended = row.endedAt === undefined ? undefined : row.outcome?.state;
        return {
          child: id,
          run: row.number,
          state: ended ?? state,
          ...timesOf(row),
          ...(deliveredAt && { deliveredAt }),
        };
      }),
  );
}
