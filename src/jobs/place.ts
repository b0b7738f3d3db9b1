import { realPathOf } from "../config/project.js";
import { type Call, type Core, type FollowUp, optionsOf, type Placed, type Planned } from "../features/feature.js";
import type { Actor, ChildRow, Lifecycle, Spec } from "../lifecycle/index.js";
import { bringEnvironment, spawn } from "../lifecycle/index.js";
import { exclusively } from "../system/mutex.js";
import { childWithKey, digestOf, type JobOptions, type JobRow, joinJob } from "./jobs.js";
import { resume } from "./resume.js";

export type Placement = Placed & { was: "new" | "resumed" | "live" | "completed"; changed?: boolean };

/** A key as the user gave it, if they did, and what it is stored as. */
export interface Key {
  text?: string;
  digest: string;
}

/** Each child's keys are its own, so that none can reach another tree's by guessing. */
export function keyOf(text: string, parent: ChildRow | undefined): Key {
  return { text, digest: digestOf("key", text, parent?.id) };
}

/**
 * The same job and key is the same child: a new one, or the one that it had, which goes on unless it completed. A step
 * of a program is judged by its `first` prompt, whatever follow-ups came later, and a map's row by its `last`.
 */
export async function placeChild(
  core: Core,
  job: JobRow,
  key: Key,
  planned: Planned,
  judged: "first" | "last" = "first",
): Promise<Placement> {
  const { life } = core;
  const { child, prompt, by, notes } = planned;
  const member = { job: job.id, key: key.text, prompt: digestOf(prompt.text) };
  const spec = (): Spec => ({ ...child.spec, options: { ...child.spec.options, job: job.name, member } });
  const known = childWithKey(core, job, key.digest);
  if (!known) {
    const prompted = spawn(life, { ...child, spec: spec() }, prompt, by);
    joinJob(core, job, key.digest, life.child(prompted.run.child.id));
    return { prompted, notes, was: "new" };
  }
  const ending = endingOf(life, known.id);
  if (ending) return ending.then(() => placeChild(core, job, key, planned, judged));

  const earlier = progressSince(life, known, judged === "first" ? 1 : known.run, by);
  if (!earlier)
    return { prompted: await resume(life, known.id, child.mode, by, { prompt, spec: spec() }), notes, was: "resumed" };
  const changed = optionsOf<JobOptions>(known).member?.prompt !== member.prompt;
  const news = changed ? "another prompt" : otherDirectory(core, known.spec.cwd, child.spec.cwd);
  return { child: known.id, ...earlier, changed, notes: news ? [notRedone(key.text, known.id, news)] : [] };
}

/** A follow-up with a key is given once. If its run was the child's last and did not complete, that is resumed. */
export function placeFollowUp(call: Call & Core, followUp: FollowUp, text: string): Promise<Placed> {
  const { life, database } = call;
  const { child: id, prompt, mode } = followUp;
  const [key, digest] = [digestOf(text), digestOf(prompt.text)];
  // Nothing but microtasks passes between giving it and storing its key, so the two share a transaction.
  return exclusively(`${id}/${key}`, async () => {
    for (let ending = endingOf(life, id); ending; ending = endingOf(life, id)) await ending;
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
    const earlier = run === undefined ? undefined : progressSince(life, life.child(id), run, call.actor());
    return earlier ? { child: id, ...earlier, notes } : { prompted: await resume(life, id, mode, call.actor()), notes };
  });
}

/** The first run from that one on which completed, or else the live one. Nothing, if the work was left unfinished. */
function progressSince(
  life: Lifecycle,
  { id, root, run: last }: ChildRow,
  first: number,
  by: Actor,
): { run: number; was: "completed" | "live" } | undefined {
  bringEnvironment(life, root, by);
  for (let run = first; run <= last; run++) {
    if (life.store.run(id, run)?.outcome?.state === "completed") return { run, was: "completed" };
  }
  return life.live.has(id) ? { run: last, was: "live" } : undefined;
}

/** A run that is decided but not yet published can be neither joined nor resumed. */
export function endingOf(life: Lifecycle, id: string): Promise<void> | undefined {
  const run = life.live.get(id);
  return run?.row.outcome && run.ended;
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
