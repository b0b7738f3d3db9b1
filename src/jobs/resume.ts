import { forgetOverflowed } from "../features/auto-resume/index.js";
import { runsOf } from "../features/children.js";
import { agentsOf, forgetFallbacks } from "../features/fallback/index.js";
import type { Core, Planned } from "../features/feature.js";
import { askedTerms, forgetEntry, hasLandedIn, updateEntry, wasBlockedIn } from "../landing/index.js";
import type { Actor, ChildRow, Lifecycle, Mode, Prompted, RunRow, Spec } from "../lifecycle/index.js";
import { addressOf, isTask, readChain, reportId, retractTasks, send, spend, unread } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { worktreePlanOf } from "../worktrees/index.js";
import { storeWaits } from "./order.js";

declare module "../lifecycle/store.js" {
  interface RunRow {
    /** The task was given anew for this run, so the prompts of earlier ones are out of date. */
    restates?: boolean;
  }
}

const STILL_THIS = " The task is still this:\n\n";

type Prompt = Planned["prompt"];
type Order = { prompt: Prompt; spec: Spec };

/** The numbers of a child's runs that need no doing again: they completed and were not blocked, or their work landed. */
export function doneRuns(stores: Stores, child: ChildRow): number[] {
  const isBlocked = ({ number, extras }: RunRow): boolean =>
    extras?.merge !== undefined && extras.merge.state !== "unchanged" && wasBlockedIn(stores, child.id, number);
  const isDone = (row: RunRow): boolean =>
    (row.outcome?.state === "completed" && !isBlocked(row)) ||
    (row.endedAt !== undefined && hasLandedIn(stores, child.id, row.number));
  return runsOf(stores.life, child).flatMap((row) => (isDone(row) ? row.number : []));
}

/**
 * A new run of a child that did not complete: with the prompt and the options that it had, or with those that are
 * given `anew`. What has happened to the child stays with it.
 */
export async function resume(core: Core, id: string, mode: Mode, by: Actor, anew?: Order): Promise<Prompted> {
  const { life } = core;
  const child = life.child(id);
  const done = doneRuns(core, child).at(-1) ?? 0;
  const unfinished = Array.from({ length: child.run - done }, (_, at) => done + at + 1);
  const task =
    anew?.prompt ??
    taskOf(life, id, unfinished.findLast((number) => life.store.run(id, number)?.restates) ?? unfinished[0]);
  if (anew) {
    replan(core, child, anew.spec);
    storeWaits(core, id);
  }
  forgetFallbacks(core, id);
  const { outcome } = life.store.run(id, child.run) ?? {};
  if (outcome?.state === "failed") forgetOverflowed(life, child, outcome.error);

  // A run that failed before its turn has left its prompt, which this one replaces.
  retractTasks(life.store, id);
  // The report of the new run supersedes one that nobody has read.
  const failure = life.store.item(reportId({ child: id, run: child.run }));
  if (failure?.state === "unread") spend(life.store, failure);
  const hasBegun = unfinished.some((number) => life.store.run(id, number)?.generation);
  const prompted = await send(life, id, task && !hasBegun ? task : goOn(life, child, task), mode, by);
  if (anew) prompted.run.save({ restates: true });
  return prompted;
}

/** What the child was asked for is replaced whole. It stays in its place, and in its worktree if it has one. */
function replan(core: Core, child: ChildRow, spec: Spec): void {
  const { id } = child;
  const { cwd, origin, agent } = child.spec;
  const options = {
    ...spec.options,
    worktree: worktreePlanOf({ spec }) ?? worktreePlanOf(child),
    formerAgents: agentsOf(child),
  };
  // A session is of no use to another agent, which gets the transcript.
  const session = spec.agent === agent ? {} : { memory: undefined, model: undefined };
  core.life.store.updateChild(id, { spec: { ...spec, cwd, origin, options }, ...session });
  // The terms of a `brood merge` outlast a command that says nothing of merging.
  if (askedTerms(child) || askedTerms({ spec })) forgetEntry(core, id);
  else updateEntry(core, id, { isMending: false });
}

/** The prompt that began that run, if one did. */
function taskOf(life: Lifecycle, id: string, run: number | undefined): Prompt | undefined {
  const unsent = unread(life.store, addressOf(id)).find((item) => isTask(item) && item.enteredRun === run)?.content;
  if (unsent?.type === "prompt" && unsent.attachments) return unsent;
  for (const message of readChain(life.store, id)) {
    if (message.child !== id || message.run !== run) continue;
    return message.kind === "prompt" ? { type: "prompt", text: withoutGoOn(message.text ?? "") } : undefined;
  }
  return undefined;
}

function withoutGoOn(text: string): string {
  const at = text.startsWith("Your last run ") ? text.indexOf(STILL_THIS) : -1;
  return at < 0 ? text : text.slice(at + STILL_THIS.length);
}

/** The task is given again, since a turn that was cut off may never have reached the model. */
function goOn(life: Lifecycle, { id, run }: ChildRow, task: Prompt | undefined): Prompt {
  const outcome = life.store.run(id, run)?.outcome;
  const ending =
    outcome?.state === "completed"
      ? "ended with the task not done. What kept you from it may be gone."
      : "was stopped.";
  const why = outcome?.state === "failed" ? `failed (${outcome.error.kind}): ${outcome.error.message}` : ending;
  const order = "Go on from where you were, without repeating finished steps, and give the whole result.";
  const text = `Your last run ${why}\n\n${order}${task ? STILL_THIS + task.text : ""}`;
  return { ...task, type: "prompt", text };
}
