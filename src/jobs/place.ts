import { relative } from "node:path";
import { realPathOf } from "../config/project.js";
import {
  type Call,
  type Core,
  changeOptions,
  type FollowUp,
  optionsOf,
  type Placed,
  type Planned,
} from "../features/feature.js";
import { isDropped } from "../landing/index.js";
import {
  type Actor,
  bringEnvironment,
  type ChildRow,
  type Lifecycle,
  type Prompted,
  type Spec,
  send,
  spawn,
} from "../lifecycle/index.js";
import { exclusively } from "../system/mutex.js";
import { digestOf, type JobRow } from "./jobs.js";
import type { Key } from "./keys.js";
import { landAsAskedNow } from "./land-again.js";
import { type OrderOptions, storeWaits } from "./order.js";
import { statusOf } from "./outcome.js";
import { trackTask } from "./progress.js";
import { doneRuns, resume } from "./resume.js";
import { saveTask, taskWithDigest } from "./tasks.js";

type Progress = { run: number; was: "completed" | "live" };

export type Placement = Placed & { was: "new" | "resumed" | Progress["was"]; changed?: boolean; unheeded?: string[] };

const EDITED = "Your task has been edited. Bring your work in line with it, keeping what still serves. It is now this:";

/**
 * The same job and key is the same task. It gets a new child, or the one that it had goes on unless that is done. With
 * `followsEdits`, a task that has not landed is given a prompt that has changed, whatever it has done.
 */
export async function placeTask(
  core: Core,
  job: JobRow,
  wanted: Key,
  planned: Planned,
  followsEdits = false,
): Promise<Placement> {
  const { life } = core;
  const { child, prompt, by, notes } = planned;
  const spec = { ...child.spec, options: { ...child.spec.options, job: job.name } };
  const digest = digestInFolder(core, job, wanted, spec);
  const known = taskWithDigest(core, job, digest);
  const task = { row: null, cells: null, ...known, ...wanted, digest, job: job.id, prompt: digestOf(prompt.text) };
  if (!known) {
    const prompted = spawn(life, { ...child, spec }, prompt, by);
    saveTask(core, { ...task, child: prompted.run.child.id });
    if (optionsOf<OrderOptions>({ spec }).after?.length) storeWaits(core, prompted.run.child.id);
    trackTask(core, prompted.run.child.id);
    return { prompted, notes, was: "new" };
  }
  const { child: id } = known;
  const [ending] = endingsOf(life, [id]);
  if (ending) return ending.then(() => placeTask(core, job, wanted, planned, followsEdits));

  const changed = known.prompt !== null && known.prompt !== task.prompt;
  if (isDropped(core, id) && !(followsEdits && changed))
    return { child: id, run: life.child(id).run, was: "completed", notes: [] };
  const isOpen = followsEdits && statusOf(core, life.child(id)).outcome !== "landed";
  const found = progressSince(core, life.child(id), isOpen ? life.child(id).run : 1, by);
  const earlier = isOpen && changed ? undefined : found;
  if (!earlier || known.row !== task.row)
    saveTask(core, { ...task, child: id, prompt: earlier ? known.prompt : task.prompt });
  if (!earlier) {
    if (followsEdits) life.store.updateChild(id, { task: child.task });
    const anew = found ? { ...prompt, text: `${EDITED}\n\n${prompt.text}` } : prompt;
    const prompted = life.live.has(id)
      ? tellOfEdit(core, id, anew, spec, by)
      : resume(core, id, child.mode, by, { prompt: anew, spec });
    return { prompted: await prompted, notes, was: "resumed" };
  }
  if (earlier.was === "live") reorder(core, id, spec);
  const unheeded = landAsAskedNow(core, id, spec, by);
  const news = changed ? "another prompt" : otherDirectory(core, life.child(id).spec.cwd, spec.cwd);
  const told = news ? [notRedone(wanted.key, id, news)] : [];
  return { child: id, ...earlier, changed, unheeded, notes: [...unheeded, ...told] };
}

function tellOfEdit(core: Core, id: string, prompt: Planned["prompt"], spec: Spec, by: Actor): Promise<Prompted> {
  const { check, checkArgs, mayWeaken } = optionsOf<Record<string, unknown>>({ spec });
  changeOptions(core.life, id, { check, checkArgs, mayWeaken });
  return send(core.life, id, prompt, "background", by);
}

/** A child that has yet to begin waits for what it is told to now. */
function reorder(core: Core, id: string, spec: Spec): void {
  const [{ after, chain }, before] = [optionsOf<OrderOptions>({ spec }), optionsOf<OrderOptions>(core.life.child(id))];
  if (after === undefined || `${after}` === `${before.after}`) return;
  changeOptions<OrderOptions>(core.life, id, { after, chain });
  storeWaits(core, id);
}

/** A follow-up with a key is given once. If its run was the child's last and did not complete, that is resumed. */
export function placeFollowUp(call: Call & Core, followUp: FollowUp, text: string): Promise<Placed> {
  const { life, database } = call;
  const { child: id, prompt, mode } = followUp;
  const [key, digest] = [digestOf(text), digestOf(prompt.text)];
  // Nothing but microtasks passes between giving it and storing its key, so the two share a transaction.
  return exclusively(`${id}/${key}`, async () => {
    while (endingsOf(life, [id]).length > 0) await Promise.all(endingsOf(life, [id]));
    const sql = "SELECT item, prompt FROM follow_up_keys WHERE child = ? AND key = ?";
    const known = database.get<{ item: string; prompt: string }>(sql, id, key);
    if (!known) {
      const prompted = await followUp.give();
      database.write("INSERT INTO follow_up_keys VALUES (?, ?, ?, ?)", id, key, prompted.item.id, digest);
      return { prompted, notes: [] };
    }
    const notes = known.prompt === digest ? [] : [notRedone(text, id, "another prompt")];
    const run = life.store.item(known.item)?.enteredRun;
    if (run === undefined && life.live.has(id)) return { child: id, prompt: known.item, notes };
    const earlier = run === undefined ? undefined : progressSince(call, life.child(id), run, call.actor());
    return earlier ? { child: id, ...earlier, notes } : { prompted: await resume(call, id, mode, call.actor()), notes };
  });
}

/** The first run from that one on which is done, or else the live one. Nothing, if the work was left unfinished. */
function progressSince(core: Core, child: ChildRow, first: number, by: Actor): Progress | undefined {
  bringEnvironment(core.life, child.root, by);
  const run = doneRuns(core, child).find((number) => number >= first);
  if (run) return { run, was: "completed" };
  return core.life.live.has(child.id) ? { run: child.run, was: "live" } : undefined;
}

/** A run that is decided but not yet published can be neither joined nor resumed. */
export function endingsOf(life: Lifecycle, ids: string[]): Promise<void>[] {
  return ids.flatMap((id) => life.live.get(id) ?? []).flatMap(({ row, ended }) => (row.outcome ? ended : []));
}

/** A task with no key is known by its folder too. The first folder to have a prompt has the plain digest. */
function digestInFolder(core: Core, job: JobRow, { key, digest }: Key, spec: Spec): string {
  if (key !== undefined) return digest;
  const qualified = digestOf(digest, relative(job.project, realPathOf(core.originalDirectory(spec.cwd))));
  if (taskWithDigest(core, job, qualified)) return qualified;
  const first = taskWithDigest(core, job, digest);
  return first && otherDirectory(core, core.life.child(first.child).spec.cwd, spec.cwd) ? qualified : digest;
}

function otherDirectory(core: Core, given: string, wanted: string): string | undefined {
  if (given === wanted) return undefined;
  const [then, now] = [given, wanted].map((cwd) => realPathOf(core.originalDirectory(cwd)));
  return then === now ? undefined : `another directory, ${then}`;
}

function notRedone(key: string | undefined, id: string, given: string): string {
  const what = key === undefined ? id : `The key ${JSON.stringify(key)} is that of ${id}, which`;
  return `${what} was given ${given}, and is not done again. Use a new key, or send it a follow-up.`;
}
