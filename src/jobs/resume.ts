import { changeOptions, optionsOf, type Planned } from "../features/feature.js";
import type { Actor, ChildRow, Lifecycle, Mode, Prompted, Spec } from "../lifecycle/index.js";
import { addressOf, isTask, readChain, reportId, retractTasks, send, spend, unread } from "../lifecycle/index.js";
import type { WorktreeOptions } from "../worktrees/index.js";

type Prompt = Planned["prompt"];

/**
 * A new run of a child that did not complete: with the prompt and the options that it had, or with those that are
 * given `anew`. What its runs have gathered stays with it.
 */
export function resume(
  life: Lifecycle,
  id: string,
  mode: Mode,
  by: Actor,
  anew?: { prompt: Prompt; spec: Spec },
): Promise<Prompted> {
  const child = life.child(id);
  const unfinished = unfinishedRuns(life, child);
  const task = anew?.prompt ?? taskOf(life, id, unfinished[0]);
  if (anew) replan(life, child, anew.spec);
  changeOptions(life, id, { fallbacksUsed: 0 });

  // A run that failed before its turn has left its prompt, which this one replaces.
  retractTasks(life.store, id);
  // The report of the new run supersedes one that nobody has read.
  const failure = life.store.item(reportId({ child: id, run: child.run }));
  if (failure?.state === "unread") spend(life.store, failure);
  const hasBegun = unfinished.some((number) => life.store.run(id, number)?.generation);
  return send(life, id, task && !hasBegun ? task : goOn(life, child, task), mode, by);
}

function replan(life: Lifecycle, child: ChildRow, spec: Spec): void {
  const { worktree } = optionsOf<WorktreeOptions>(child);
  const options = { ...child.spec.options, ...spec.options, ...(worktree && { worktree }) };
  const { cwd, origin } = child.spec;
  // A session is of no use to another agent, which gets the transcript.
  const session = spec.agent === child.spec.agent ? {} : { memory: undefined, model: undefined };
  life.store.updateChild(child.id, { spec: { ...spec, cwd, origin, options }, ...session });
}

/** The numbers of its runs since the last that completed. */
function unfinishedRuns(life: Lifecycle, { id, run }: ChildRow): number[] {
  const all = Array.from({ length: run }, (_, at) => at + 1);
  return all.slice(all.findLast((number) => life.store.run(id, number)?.outcome?.state === "completed") ?? 0);
}

/** The prompt that began that run, if one did. */
function taskOf(life: Lifecycle, id: string, run: number | undefined): Prompt | undefined {
  const unsent = unread(life.store, addressOf(id)).find((item) => isTask(item) && item.enteredRun === run)?.content;
  if (unsent?.type === "prompt" && unsent.attachments) return unsent;
  for (const message of readChain(life.store, id)) {
    if (message.child !== id || message.run !== run) continue;
    return message.kind === "prompt" ? { type: "prompt", text: message.text ?? "" } : undefined;
  }
  return undefined;
}

/** The task is given again, since a turn that was cut off may never have reached the model. */
function goOn(life: Lifecycle, { id, run }: ChildRow, task: Prompt | undefined): Prompt {
  const outcome = life.store.run(id, run)?.outcome;
  const why = outcome?.state === "failed" ? `failed (${outcome.error.kind}): ${outcome.error.message}` : "was stopped.";
  const order = "Go on from where you were, without repeating finished steps, and give the whole result.";
  const text = `Your last run ${why}\n\n${order}${task ? ` The task is still this:\n\n${task.text}` : ""}`;
  return { ...task, type: "prompt", text };
}
