import { z } from "zod";
import { validate } from "../../config/validate.js";
import type { Budget } from "../../features/budget/index.js";
import { type Call, type Core, optionsOf, text } from "../../features/feature.js";
import { counted } from "../../format.js";
import { BroodError, cancelTrees, type Lifecycle, type Spec } from "../../lifecycle/index.js";
import { chainLengths } from "../../plans/order.js";
import { onBranch, requireFreeBranches } from "../../worktrees/index.js";
import { dropEmptyJobs, type JobRow, regroup } from "../jobs.js";
import { adoptMovedJobs } from "../moved.js";
import { endingsOf, type Placement, placeTask } from "../place.js";
import { startFromToday } from "../rebuild/today.js";
import { doneRuns } from "../resume.js";
import { takenBranches } from "../spawn.js";
import { leaveJob } from "../tasks.js";
import { placeInSteps } from "./in-steps.js";
import { jobsOfMap } from "./job.js";
import { beginNight, givenNight } from "./night.js";
import { type Preflight, prepareLanding } from "./preflight.js";
import { givenPlan, rowSpecs } from "./row-spec.js";
import { countRedone, givenRow, type KeyedRow, rowsWithoutTask, rowTasksOf, withKeys } from "./rows.js";

export interface Mapped {
  job: string;
  project: string;
  /** For each row, in order, its child and that child's latest run. None if it was held back. */
  children: { id: string; run?: number }[];
  /** The children whose work had landed, and is being mended for the rebased branch. */
  mending: string[];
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
  rows: z.array(givenRow),
  plan: givenPlan.optional(),
  night: givenNight.optional(),
  concurrency: z.int().positive().optional(),
  fresh: z.boolean().optional(),
  /** False leaves out the note that it has run before, which is no news to a program. */
  recap: z.boolean().default(true),
  /** A map that would redo completed rows is refused. With this it is held back instead, so that a person is asked. */
  careful: z.boolean().optional(),
  /** A person has agreed that those rows are done again. */
  agreed: z.boolean().optional(),
});

/** Plans one child, of which every row is a copy with its own prompt, and places them all. */
export async function startMap(
  call: Call & Core,
  request: z.output<typeof mapInput>,
  preflight: Preflight,
): Promise<Mapped> {
  const { life } = call;
  const { each, source, template, fresh, plan, night } = request;
  if (call.actor().child && (night || request.rows.some(({ check, allow }) => check ?? allow)))
    throw new BroodError("refused", "Only a person runs a plan that has checks or allowances, never an agent.");
  if (request.rows.some(({ message }) => message) && !each.merge)
    throw new BroodError("usage", "--message is the subject of a commit. Give --merge too.");
  const common = validate(call.spawnInput, { ...each, prompt: template, background: true });
  const { child, prompt, by, notes } = (await call.prepareSpawn(common))();
  const { parent, spec } = child;
  await adoptMovedJobs(call, optionsOf<{ project: string }>({ spec }).project);
  const rows = withKeys(request.rows, parent);
  const keyed = rows.some(({ key }) => key !== undefined);
  const taken = rows.some(({ branch }) => branch !== undefined) ? await takenBranches(call, spec) : [];
  const name = { job: common.job, source, template, keyed };
  const [known] = jobsOfMap(call, name, child);
  dropEmptyJobs(call, known);
  const { notes: ofBranch, mending } = await startFromToday(
    call,
    known,
    spec,
    night && { plan, hasWork: rows.length > 0 },
  );
  notes.push(...ofBranch);
  const { note, repairs, first } = await prepareLanding(
    call,
    { name, child, rows, fresh, redo: night?.redo },
    preflight,
  );
  if (note) notes.push(note);
  call.signal.throwIfAborted();
  const [job, ...others] = jobsOfMap(call, name, child);
  const specOf = ({ branch }: KeyedRow): Spec => onBranch(spec, branch);
  const chains = plan && chainsOf(rows);
  const requireBranches = (some: KeyedRow[]): void => requireFreeBranches(call, some.map(specOf), taken);
  const children = (): string[] => rowTasksOf(call, job, parent).map((task) => task.child);
  const named = { job: job.name, project: job.project };
  try {
    if (fresh) requireBranches(rows);
    if (fresh) await startAfresh(call, job, children());
    if (night && plan) await beginNight(call, job, plan, rows, night);
    const live = (): string[] => [...life.live.keys()].filter((id) => life.child(id).spec.group?.id === job.groupId);
    while (endingsOf(life, live()).length > 0) await Promise.all(endingsOf(life, live()));

    const unmatched = rowsWithoutTask(call, job, rows, parent);
    requireBranches(unmatched);
    const redone = fresh || night || request.agreed ? 0 : countRedone(call, [job, ...others], unmatched, parent);
    if (redone > 0 && request.careful)
      return { ...named, children: [], mending, notes, heldBack: redoing(redone, keyed) };
    if (redone > 0) throw new BroodError("refused", `${redoing(redone, keyed)} Nothing was started.`);
    if (night) regroup(call, job);
    const group = { id: job.groupId, concurrency: request.concurrency ?? spec.limits.concurrency };
    for (const id of life.live.size + mending.length > 0 ? children() : [])
      if (life.live.has(id) || mending.includes(id)) applyLimits(life, id, { ...spec, group });

    const ownSpec = rowSpecs({ ...spec, group }, plan);
    const place = (row: KeyedRow): Promise<Placement> => {
      const { label, prompt: text, task, key = "" } = row;
      const title = row.title ?? (text.slice(0, 60).includes(label.slice(0, 30)) ? text : `${label}: ${text}`);
      const own = {
        ...child,
        task: title,
        spec: ownSpec(row, chains?.get(key), row === first ? repairs : undefined),
      };
      return placeTask(
        call,
        job,
        task,
        { child: own, prompt: { ...prompt, text }, by, notes: [] },
        night !== undefined,
      );
    };
    // The longest chain comes first, so each task is there before any that waits for it.
    const inOrder = chains
      ? rows.toSorted((a, b) => (chains.get(b.key ?? "") ?? 0) - (chains.get(a.key ?? "") ?? 0))
      : rows;
    const placing = await placeInSteps(call, job, inOrder, place);
    const placed = await Promise.all(rows.map((row) => placing.get(row) as Promise<Placement>));
    notes.push(...recap(placed, request.recap));
    return { ...named, children: placed.map((one) => runOf(call, one)), mending, notes };
  } finally {
    // A refusal leaves no job that was opened for it.
    dropEmptyJobs(call, job);
  }
}

function chainsOf(rows: KeyedRow[]): Map<string, number> {
  const chains = chainLengths(new Map(rows.map(({ key = "", after = [] }) => [key, after])));
  if (chains.size < rows.length) throw new BroodError("usage", "Each task needs a key, and none may wait in a circle.");
  return chains;
}

/** The run whose report is a row's. For a row that was done, a follow-up may have improved on the first. */
function runOf(core: Core, placed: Placement): Mapped["children"][number] {
  if ("prompted" in placed) return { id: placed.prompted.run.child.id, run: placed.prompted.run.row.number };
  const child = core.life.child(placed.child);
  return { id: child.id, run: core.life.live.has(child.id) ? child.run : doneRuns(core, child).at(-1) };
}

/** The earlier rows' children stay, with their transcripts and worktrees, but are the job's no longer. */
async function startAfresh(core: Core, job: JobRow, children: string[]): Promise<void> {
  await cancelTrees(core.life, children);
  regroup(core, job);
  for (const id of children) leaveJob(core, id);
  core.database.write("DELETE FROM done_tasks WHERE job = ?", job.id);
}

/** What holds for the map as a whole reaches even the rows that are at work. */
function applyLimits(life: Lifecycle, id: string, now: Spec): void {
  const { spec } = life.child(id);
  const { maxCost, maxTokens } = optionsOf<Budget>({ spec: now });
  life.store.updateChild(id, { spec: { ...spec, group: now.group, options: { ...spec.options, maxCost, maxTokens } } });
  const run = life.live.get(id);
  if (run) run.slot.share = now.group?.concurrency;
}

function recap(placed: Placement[], isWanted: boolean): string[] {
  const counts = (["completed", "live", "resumed", "new"] as const).flatMap((kind) => {
    const count = placed.filter(({ was }) => was === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  const changed = placed.filter((one) => one.changed).length;
  return [
    ...placed.flatMap((one) => ("unheeded" in one && one.unheeded) || []).slice(0, 1),
    isWanted &&
      placed.some(({ was }) => was !== "new") &&
      `This map has run before, and goes on: ${counts.join(", ")}. --fresh would do every row anew.`,
    changed > 0 &&
      `The prompt has changed for ${counted(changed, "row")} whose key has a child, which is not done again.`,
  ].filter((note) => note !== false);
}

function redoing(count: number, keyed: boolean): string {
  const effect = `so this redoes ${counted(count, "row")} that had completed.`;
  const anew = "--fresh does every row anew.";
  if (keyed) return `The keys have changed, ${effect} Give the earlier --key to keep them. ${anew}`;
  return `The prompt has changed, or --key was left out, ${effect} With --key, such as --key '{id}', it would not. ${anew}`;
}
