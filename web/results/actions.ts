import { isBudgetStep } from "../../src/format.js";
import type { Step } from "../../src/jobs/index.js";
import type { Merge } from "../../src/records.js";
import { call } from "../daemon/calls.js";
import type { Terms } from "../parts/landing-button.js";
import type { Place } from "../selection.js";
import type { Preview } from "./previews.js";
import { isSetback, type TaskLine } from "./task-line.js";

export type Target = TaskLine & { preview?: Preview };

/** Something that can be done to one row, or to many at once. */
export interface RowAction {
  verb: string;
  /** For one that lands work: the word before the branch, and the terms that it would land on. */
  landing?: { word: string; terms(target: Target): Terms | undefined };
  suits(target: Target, isChosen: boolean): boolean;
  /** A merge gives its records, since one that is refused outright is stored nowhere. */
  carryOut(targets: Target[], job: Place): Promise<Merge[]>;
}

const idsOf = (targets: Target[]): string[] => targets.map(({ child }) => child);
const merging = { word: "into", terms: ({ preview }: Target): Terms | undefined => preview };

export const ACTIONS = {
  merge: {
    verb: "Merge",
    landing: merging,
    // Work that did not complete lands only if it is picked by hand.
    suits: ({ preview, step }, isChosen) => preview?.branch !== undefined && (isChosen || step === "merge"),
    carryOut: (targets) => mergeAsSeen(targets.flatMap(({ preview }) => preview ?? [])),
  },
  mend: {
    verb: "Mend and merge",
    landing: merging,
    suits: ({ preview, step }) => preview?.branch !== undefined && actionFor(step) === "mend",
    carryOut: (targets) =>
      mergeAsSeen(
        targets.flatMap(({ preview }) => preview ?? []),
        { resolve: true },
      ),
  },
  retry: {
    verb: "Retry",
    landing: { word: "for", terms: ({ terms }) => terms },
    suits: ({ step }) => actionFor(step) === "retry",
    carryOut: (targets) => call("retry", { ids: idsOf(targets) }).then(() => []),
  },
  cancel: {
    verb: "Cancel",
    suits: ({ step }) => step === "wait",
    carryOut: (targets, { job = "", project }) =>
      call("cancelJob", { job, cwd: project, only: idsOf(targets) }).then(() => []),
  },
  dismiss: {
    verb: "Dismiss",
    suits: (target) => isSetback(target) || target.hasWork,
    carryOut: (targets) => call("dismiss", { ids: idsOf(targets) }).then(() => []),
  },
} satisfies Record<string, RowAction>;

export type ActionName = keyof typeof ACTIONS;

/** The action that does what the step's command does. */
export function actionFor(step: Step | undefined): "merge" | "mend" | "retry" | undefined {
  if (step === "decide") return "mend";
  if (step === "unblock") return "retry";
  return step === "wait" || isBudgetStep(step) ? undefined : step;
}

/** Merges these very changes, on these terms. The daemon refuses one that has moved on. */
export function mergeAsSeen(
  previews: Preview[],
  how: { resolve?: boolean; force?: boolean; check?: string } = {},
): Promise<Merge[]> {
  const seen = previews.map(({ child, tree, branch = "", check }) => [
    child,
    { tree, branch, check: how.check ?? check },
  ]);
  return call("merge", { ...how, ids: previews.map(({ child }) => child), seen: Object.fromEntries(seen) });
}
