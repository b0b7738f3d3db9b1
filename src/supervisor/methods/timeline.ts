import { z } from "zod";
import { id } from "../../features/feature.js";
import { isoTime, type Lifecycle, reportId, type State } from "../../lifecycle/index.js";
import { method } from "../call.js";
import { type RunTimes, timesOf } from "./activity.js";

export interface TimedRun extends RunTimes {
  child: string;
  run: number;
  state: State;
  /** When its report entered its parent's transcript. */
  deliveredAt?: string;
}

/** Every run of the tree that a child is in, by child and then by number. */
export const timeline = method({
  input: z.strictObject({ id }),
  access: "tree",
  route: "read",
  handle: ({ life, find }, request) => timelineOf(life, find(request.id).root),
});

function timelineOf({ store }: Lifecycle, root: string): TimedRun[] {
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
