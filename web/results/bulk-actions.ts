import { isLive, type Merge } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { call } from "../daemon/calls.js";
import { hasWork, isSetback } from "./standing.js";

/** Something that can be done to many rows at once. */
export interface BulkAction {
  verb: string;
  suits(standing: Standing, isChosen: boolean): boolean;
  /** A merge gives its records, since one that is refused outright is stored nowhere. */
  carryOut(ids: string[], first: Standing): Promise<Merge[]>;
}

export const BULK_ACTIONS = {
  merge: {
    verb: "Merge",
    // Work that did not complete lands only if it is picked by hand.
    suits: (one, isChosen) => hasWork(one) && (isChosen || one.step === "merge"),
    carryOut: (ids) => call("merge", { ids }),
  },
  mend: {
    verb: "Mend and merge",
    suits: ({ step }) => step === "mend" || step === "decide",
    carryOut: (ids) => call("merge", { ids, resolve: true }),
  },
  retry: {
    verb: "Retry",
    suits: ({ step }) => step === "retry" || step === "unblock",
    carryOut: (ids) => call("retry", { ids }).then(() => []),
  },
  cancel: {
    verb: "Cancel",
    suits: ({ child }) => isLive(child.state),
    carryOut: (only, { child: { job = "" }, project }) => call("cancelJob", { job, cwd: project, only }).then(() => []),
  },
  dismiss: {
    verb: "Dismiss",
    suits: (one) => isSetback(one) || hasWork(one),
    carryOut: (ids) => call("dismiss", { ids }).then(() => []),
  },
} satisfies Record<string, BulkAction>;
