import type { Actor, ChildRow, Content, Lifecycle, Spec } from "../../lifecycle/index.js";
import { reportId, retractTasks, send, spend } from "../../lifecycle/index.js";
import { optionsOf } from "../feature.js";
import type { WorktreeOptions } from "../worktrees/index.js";

type Prompt = Extract<Content, { type: "prompt" }>;

/** A new run of a row that did not complete, as `spec` now has it. What its runs have gathered stays with it. */
export async function resume(life: Lifecycle, id: string, spec: Spec, prompt: Prompt, by: Actor): Promise<void> {
  const child = life.child(id);
  const { worktree } = optionsOf<WorktreeOptions>(child);
  const options = { ...child.spec.options, ...spec.options, ...(worktree && { worktree }), fallbacksUsed: 0 };
  const { cwd, origin } = child.spec;
  // A session is of no use to another agent, which gets the transcript.
  const session = spec.agent === child.spec.agent ? {} : { memory: undefined, model: undefined };
  life.store.updateChild(id, { spec: { ...spec, cwd, origin, options }, ...session });

  // A run that failed before its turn has left its prompt, which this one replaces.
  retractTasks(life.store, id);
  // The report of the new run supersedes one that nobody has read.
  const failure = life.store.item(reportId({ child: id, run: child.run }));
  if (failure?.state === "unread") spend(life.store, failure);
  await send(life, id, hasBegun(life, child) ? goOn(life, child, prompt) : prompt, "background", by);
}

function hasBegun(life: Lifecycle, { id, run }: ChildRow): boolean {
  return Array.from({ length: run }, (_, at) => life.store.run(id, at + 1)).some((row) => row?.generation);
}

/** The task is given again, since a turn that was cut off may never have reached the model. */
function goOn(life: Lifecycle, { id, run }: ChildRow, prompt: Prompt): Prompt {
  const outcome = life.store.run(id, run)?.outcome;
  const why = outcome?.state === "failed" ? `failed (${outcome.error.kind}): ${outcome.error.message}` : "was stopped.";
  const text = [
    `Your last run ${why}`,
    "Go on from where you were, without repeating finished steps, and give the whole result. The task is still this:",
    prompt.text,
  ];
  return { ...prompt, text: text.join("\n\n") };
}
