// Whether a map has to try its agents and its base first, and which of its tasks could put the base right.

import type { Call, Core } from "../../features/feature.js";
import { askedTerms } from "../../landing/index.js";
import type { NewChild, Spec } from "../../lifecycle/index.js";
import { isOver } from "../../records.js";
import { dropEmptyJobs } from "../jobs.js";
import { jobsOfMap, type MapName } from "./job.js";
import { type KeyedRow, rowTasksOf } from "./rows.js";

/** Throws if no work could land. If a task `mayRepair` the base, it gives how that fails instead, as `repairs`. */
export type Preflight = (spec: Spec, mayRepair: boolean) => Promise<{ note?: string; repairs?: string }>;

type PlannedMap = { name: MapName; child: NewChild; rows: KeyedRow[]; fresh?: boolean; redo?: string[] };

/** Runs the preflight, if the map would start work that is to land. The `first` row has to make any repairs. */
export async function prepareLanding(
  call: Call & Core,
  { name, child, rows, fresh, redo = [] }: PlannedMap,
  preflight: Preflight,
): Promise<{ note?: string; repairs?: string; first?: KeyedRow }> {
  // An agent's check may have yet to be approved.
  if (!askedTerms(child) || call.actor().child) return {};
  const [job] = jobsOfMap(call, name, child);
  const outcomes = new Map(rowTasksOf(call, job, child.parent).map(({ digest, outcome }) => [digest, outcome]));
  dropEmptyJobs(call, job);

  const redone = new Set(redo);
  const outcomeOf = ({ key = "", task }: KeyedRow): string =>
    fresh || redone.has(key) ? "" : (outcomes.get(task.digest) ?? "");
  const open = rows.filter((row) => !isOver(outcomeOf(row)));
  if (open.every((row) => ["waiting", "working"].includes(outcomeOf(row)))) return {};

  const keys = new Set(open.map(({ key }) => key));
  const [first, ...others] = open.filter(({ after = [] }) => !after.some((key) => keys.has(key)));
  return { first, ...(await preflight(child.spec, others.length === 0)) };
}
