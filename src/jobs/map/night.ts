import type { Core } from "../../features/feature.js";
import { cancelMerges } from "../../landing/index.js";
import { cancelTrees } from "../../lifecycle/index.js";
import { digestOf, type JobRow } from "../jobs.js";
import { sourceOfPlan } from "../plan-jobs.js";
import { leaveJob, type TaskRow } from "../tasks.js";
import type { GivenPlan } from "./row-spec.js";
import { type KeyedRow, rowTasksOf } from "./rows.js";

/** Brings a job in line with its plan as that is now, before the plan's tasks are placed. `open` has their keys. */
export async function beginNight(
  core: Core,
  job: JobRow,
  plan: GivenPlan,
  rows: KeyedRow[],
  open: string[],
): Promise<void> {
  const { life, database } = core;
  const source = sourceOfPlan(plan, job.project);
  database.write("UPDATE jobs SET source = ? WHERE id = ? AND source IS NULL", source, job.id);
  const unlanded = rowTasksOf(core, job, undefined).filter(({ outcome }) => outcome !== "landed");
  const [wanted, prompts] = [new Set(open), new Map(rows.map(({ key, prompt }) => [key, digestOf(prompt)]))];
  const isEdited = ({ key, prompt }: TaskRow): boolean => prompts.has(key) && prompts.get(key) !== prompt;
  const isUnbegun = ({ child }: TaskRow): boolean => life.live.get(child)?.row.generation === 0;
  // Several plans may share a job that was named outright.
  const gone =
    job.source === source
      ? unlanded.filter((task) => !wanted.has(task.key ?? "") && (isUnbegun(task) || !life.live.has(task.child)))
      : [];

  // Those that have yet to begin are all placed anew, so that none is blocked by another for the moment between.
  const waiting = unlanded.filter(isUnbegun);
  const stale = waiting.some((task) => isEdited(task) || !wanted.has(task.key ?? ""));
  const ids = (tasks: TaskRow[]): string[] => tasks.map(({ child }) => child);
  await cancelTrees(life, stale ? ids(waiting.filter((task) => prompts.has(task.key) || gone.includes(task))) : []);
  await cancelMerges(core, ids(unlanded.filter(isEdited)));
  for (const { child, outcome } of gone) if (outcome !== "unneeded") leaveJob(core, child);
}
