import { z } from "zod";
import type { Core } from "../../features/feature.js";
import { cancelMerges } from "../../landing/index.js";
import { cancelTrees } from "../../lifecycle/index.js";
import { isOver } from "../../records.js";
import { digestOf, type JobRow } from "../jobs.js";
import { keyOf } from "../keys.js";
import { sourceOfPlan } from "../plan-jobs.js";
import { cancelBlocked } from "../progress.js";
import { leaveJob, type TaskRow } from "../tasks.js";
import type { GivenPlan } from "./row-spec.js";
import { type KeyedRow, rowTasksOf } from "./rows.js";

/** What makes a map a night's `work`, whose budget counts from now, and which gives a task its edited text. */
export const givenNight = z.strictObject({
  /** The keys of all the plan's open tasks, also of those that are not among the rows. */
  open: z.array(z.string()),
  /** The keys of the tasks that get a new child, whatever their last one did. */
  redo: z.array(z.string()),
});

/** Brings a job in line with its plan as that is now, before the plan's tasks are placed. */
export async function beginNight(
  core: Core,
  job: JobRow,
  plan: GivenPlan,
  rows: KeyedRow[],
  { open, redo }: z.output<typeof givenNight>,
): Promise<void> {
  const { life, database } = core;
  const source = sourceOfPlan(plan, job.project);
  database.write("UPDATE jobs SET source = ? WHERE id = ? AND source IS NULL", source, job.id);
  const [isOpen, isRedone] = [new Set(open), new Set(redo)];
  const prompts = new Map(rows.map(({ key, prompt }) => [key, digestOf(prompt)]));
  const isEdited = ({ key, prompt }: TaskRow): boolean => prompts.has(key) && prompts.get(key) !== prompt;
  const isUnbegun = ({ child }: TaskRow): boolean => life.live.get(child)?.row.generation === 0;
  const ids = (tasks: TaskRow[]): string[] => tasks.map(({ child }) => child);

  const all = rowTasksOf(core, job, undefined);
  const unlanded = all.filter(({ outcome }) => !isOver(outcome));
  // Several plans may share a job that was named outright, and each has a say only in its own.
  const own = job.source === source ? unlanded : unlanded.filter(({ key = "" }) => isOpen.has(key));
  const gone = own.filter((task) => !isOpen.has(task.key ?? "") && (isUnbegun(task) || !life.live.has(task.child)));
  const leaving = new Set([...gone, ...all.filter(({ key = "" }) => isRedone.has(key))]);

  // Those that have yet to begin are all placed anew, so that none is blocked by another for the moment between.
  const isStale = leaving.size > 0 || own.some((task) => isUnbegun(task) && isEdited(task));
  const waiting = isStale ? own.filter((task) => isUnbegun(task) && prompts.has(task.key)) : [];
  await cancelTrees(life, ids([...new Set([...waiting, ...leaving])]));
  await cancelMerges(core, ids([...own.filter(isEdited), ...leaving]));
  for (const { child } of leaving) leaveJob(core, child);
  for (const key of redo)
    database.write("DELETE FROM done_tasks WHERE job = ? AND digest = ?", job.id, keyOf(key, undefined).digest);
  // One that was not chosen would otherwise start by itself, on the terms of an earlier night.
  cancelBlocked(core, ids(own.filter((task) => !leaving.has(task) && !prompts.has(task.key))));
}
