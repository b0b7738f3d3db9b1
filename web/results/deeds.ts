import { isLive, type Merge } from "../../src/lifecycle/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { isMendable } from "../../src/surfaces/format.js";
import { call } from "../daemon/calls.js";
import { hasWork } from "./standing.js";

/** Something that can be done to many rows at once. */
export interface Deed {
  verb: string;
  suits(standing: Standing, isChosen: boolean): boolean;
  /** A merge gives its records, since one that is refused outright is stored nowhere. */
  carryOut(ids: string[], first: Standing): Promise<Merge[]>;
}

export const DEEDS = {
  merge: {
    verb: "Merge",
    // Work that did not complete lands only if it is picked by hand.
    suits: (one, isChosen) => hasWork(one) && (isChosen || one.child.state === "completed"),
    carryOut: (ids) => call("merge", { ids }),
  },
  mend: {
    verb: "Mend and merge",
    suits: (one) => hasWork(one) && one.merge !== undefined && isMendable(one.merge),
    carryOut: (ids) => call("merge", { ids, resolve: true }),
  },
  retry: {
    verb: "Retry",
    suits: ({ child }) => child.state === "failed" || child.state === "cancelled",
    carryOut: (ids) => call("retry", { ids }).then(() => []),
  },
  cancel: {
    verb: "Cancel",
    suits: ({ child }) => isLive(child.state),
    carryOut: (only, { child: { job = "" }, project }) => call("cancelJob", { job, cwd: project, only }).then(() => []),
  },
  dismiss: {
    verb: "Dismiss",
    suits: (one) => one.child.state === "failed" || hasWork(one),
    carryOut: (ids) => call("dismiss", { ids }).then(() => []),
  },
} satisfies Record<string, Deed>;
