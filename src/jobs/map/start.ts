import { z } from "zod";
import { validate } from "../../config/validate.js";
import type { Budget } from "../../features/budget/index.js";
import { type Call, type Core, changeOptions, optionsOf, text } from "../../features/feature.js";
import { type ChildRow, cancelTrees, type Lifecycle, type Spec } from "../../lifecycle/index.js";
import { onBranch, requireFreeBranches } from "../../worktrees/index.js";
import {
  childWithKey,
  dropEmptyJobs,
  endingOf,
  type JobRow,
  key,
  leaveJobs,
  type Placement,
  placeChild,
} from "../index.js";
import { forgetSpending } from "./budget.js";
import { jobsOfMap } from "./job.js";
import { adopt, countRedone, isRow, type KeyedRow, type RowOptions, rowsOf, withKeys } from "./rows.js";

export interface Mapped {
  job: string;
  project: string;
  /** For each row, in order, its child and that child's latest run. None if it was held back. */
  children: { id: string; run?: number }[];
  notes: string[];
  /** With `careful`: why nothing was started. */
  heldBack?: string;
}

export const mapInput = z.strictObject({
  /** The options of a spawn that all rows have in common. Its budget is for them all together. */
  each: z.looseObject({}),
  /** Without a job in `each`, a map is known again by these two and the directory. */
  source: z.string(),
  template: text,
  rows: z.array(
    z.strictObject({
      label: z.string(),
      prompt: text,
      checkArgs: z.array(z.string()).optional(),
      key: key.optional(),
      branch: text.optional(),
    }),
  ),
  concurrency: z.int().positive().optional(),
  fresh: z.boolean().optional(),
  /** False leaves out the note that it has run before, which is no news to a program. */
  recap: z.boolean().default(true),
  /** Start nothing if rows that have completed would be done again. */
  careful: z.boolean().optional(),
});

/** Plans one child, of which every row is a copy with its own prompt, and places them all in one step. */
export async function startMap(call: Call & Core, request: z.output<typeof mapInput>): Promise<Mapped> {
  const { life } = call;
  const { each, source, template, fresh } = request;
  const common = validate(call.spawnInput, { ...each, prompt: template, background: true });
  const { child, prompt, by, notes } = (await call.prepareSpawn(common))();
  const { parent } = child;
  const rows = withKeys(request.rows, parent);
  const keyed = rows.some(({ key }) => key !== undefined);
  const [job, ...others] = jobsOfMap(call, { job: (common as { job?: string }).job, source, template, keyed }, child);
  if (fresh) requireBranches(call, child.spec, rows);
  if (fresh) await disband(call, job, rowsOf(call, job.id, parent));
  const endings = (): Promise<void>[] =>
    [...life.live.keys()].flatMap((id) => (life.child(id).spec.group?.id === job.id && endingOf(life, id)) || []);
  while (endings().length > 0) await Promise.all(endings());

  const group = { id: job.id, concurrency: request.concurrency ?? child.spec.limits.concurrency };
  const unmatched = adopt(call, job, rows, parent);
  if (!fresh) requireBranches(call, child.spec, unmatched);
  const redone = fresh ? 0 : countRedone(call, [job, ...others], unmatched, parent);
  const named = { job: job.name, project: job.project };
  if (redone > 0 && request.careful) {
    dropEmptyJobs(call);
    return { ...named, children: [], notes: [], heldBack: redoing(redone, keyed) };
  }
  if (redone > 0) notes.push(redoing(redone, keyed));
  for (const id of life.live.keys()) {
    if (isRow(life.child(id), job.id, parent)) applyLimits(life, id, { ...child.spec, group });
  }

  // Outside a transaction, each row's every read would take a lock of its own.
  call.database.begin();
  const placing = rows.map(({ label, prompt: text, checkArgs, row, known, branch }) => {
    const earlier = childWithKey(call, job, known.digest);
    if (earlier) renumber(life, earlier, row.number);
    const spec = onBranch({ ...child.spec, group, options: { ...child.spec.options, checkArgs, row } }, branch);
    const planned = {
      child: { ...child, task: text.slice(0, 60).includes(label.slice(0, 30)) ? text : `${label}: ${text}`, spec },
      prompt: { ...prompt, text },
      by,
      notes: [],
    };
    return placeChild(call, job, known, planned, "last");
  });
  life.slots.grant();
  const placed = await Promise.all(placing);
  const children = placed.map((one) =>
    "prompted" in one
      ? { id: one.prompted.run.child.id, run: one.prompted.run.row.number }
      : { id: one.child, run: one.run },
  );
  return { ...named, children, notes: [...notes, ...recap(placed, request.recap)] };
}

/** For rows that are to have new children. A refusal leaves no job that was opened for them. */
function requireBranches(call: Call & Core, spec: Spec, rows: KeyedRow[]): void {
  try {
    requireFreeBranches(
      call.life,
      rows.map(({ branch }) => onBranch(spec, branch)),
      call.env,
    );
  } catch (error) {
    dropEmptyJobs(call);
    throw error;
  }
}

/** Its children stay, with their transcripts and worktrees, but are the job's no longer. */
async function disband(core: Core, job: JobRow, rows: ChildRow[]): Promise<void> {
  const ids = rows.map(({ id }) => id);
  await cancelTrees(core.life, ids);
  forgetSpending(core, job.id);
  leaveJobs(core, ids);
  for (const id of ids) changeOptions(core.life, id, { row: undefined, job: undefined, member: undefined });
}

/** What holds for the map as a whole reaches even the rows that are at work. */
function applyLimits(life: Lifecycle, id: string, now: Spec): void {
  const { spec } = life.child(id);
  const { maxCost, maxTokens } = optionsOf<Budget>({ spec: now });
  life.store.updateChild(id, { spec: { ...spec, group: now.group, options: { ...spec.options, maxCost, maxTokens } } });
  const run = life.live.get(id);
  if (run) run.slot.share = now.group?.concurrency;
}

function renumber(life: Lifecycle, child: ChildRow, number: number): void {
  const { row } = optionsOf<RowOptions>(child);
  if (row && row.number !== number) changeOptions<RowOptions>(life, child.id, { row: { ...row, number } });
}

function recap(placed: Placement[], isWanted: boolean): string[] {
  const counts = (["completed", "live", "resumed", "new"] as const).flatMap((kind) => {
    const count = placed.filter(({ was }) => was === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  const changed = placed.filter((one) => one.changed).length;
  return [
    isWanted &&
      placed.some(({ was }) => was !== "new") &&
      `This map has run before, and goes on: ${counts.join(", ")}. --fresh would do every row anew.`,
    changed > 0 && `The prompt has changed for ${countOfRows(changed)} whose key has a child, which is not done again.`,
  ].filter((note) => note !== false);
}

function redoing(count: number, keyed: boolean): string {
  const effect = `so this redoes ${countOfRows(count)} that had completed.`;
  if (keyed) return `The keys have changed, ${effect}`;
  return `The prompt has changed, or --key was left out, ${effect} With --key, such as --key '{id}', it would not.`;
}

function countOfRows(count: number): string {
  return count === 1 ? "1 row" : `${count} rows`;
}
