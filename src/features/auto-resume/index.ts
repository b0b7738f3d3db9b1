import {
  type ChildRow,
  type Failure,
  type FailureKind,
  type Lifecycle,
  promptAgain,
  type Run,
  readChain,
  record,
} from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import { worktreeOf } from "../../worktrees/index.js";
import { isUnattended } from "../children.js";
import { defineFeature } from "../feature.js";
import { park, resetOf } from "../limits/index.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** How often it has been resumed, by agent, model and kind of failure. */
    resumes?: Record<string, number>;
  }
}

/** There is one resume for each of these waits. Only a provider's error is waited out. */
const BACK_OFFS = [1000, 5000, 25_000];

const OF_THE_SESSION: FailureKind[] = ["launch", "crashed", "interrupted", "stalled", "context_overflow"];

const GO_ON =
  "Your last turn was cut off. Go on from where you were, without repeating finished steps, and give the whole result.";

/** Lets an unattended run go on after a failure that may not come again. */
export const autoResume = defineFeature({
  hooks: (core) => ({
    beforeFailure(run, failure, prompted) {
      const { life } = core;
      const child = life.child(run.child.id);
      const key = JSON.stringify([child.spec.agent, child.spec.model, failure.kind]);
      const { [key]: count = 0 } = run.row.resumes ?? {};
      const backOff = BACK_OFFS[count];
      if (!isTransient(child, failure) || backOff === undefined || isOfWorktree(core, child, failure)) return false;

      run.save({ resumes: { ...run.row.resumes, [key]: count + 1 } });
      const where = forgetOverflowed(life, child, failure) ? " in a new session" : "";
      const text = `It is resumed${where} (${count + 1} of ${BACK_OFFS.length}), after a failure (${failure.kind}): ${failure.message}`;
      record(life, run, { kind: "notice", text });
      if (!OF_THE_SESSION.includes(failure.kind)) park(life, run, life.clock.now() + backOff, failure);
      if (prompted) promptAgain(life, run, promptToGoOn(life, run));
      return true;
    },
  }),
});

/** Whether this child's run is resumed after such a failure, as long as it has resumes left. */
export function isTransient(child: ChildRow, failure: Failure): boolean {
  const { kind, provider } = failure;
  if (!isUnattended(child)) return false;
  if (OF_THE_SESSION.includes(kind) || kind === "overloaded" || kind === "network") return true;
  if (kind === "rate_limit") return resetOf(failure) === 0;
  // An author has yet to do its work, but for a reviewer's mishap finished work would be lost.
  if (kind === "auth") return child.spec.partOfParent === true;
  return (kind === "unknown" || kind === "empty") && provider !== undefined;
}

/** Whether the child's worktree could not be made or set up, which no agent can help. */
export function isOfWorktree(stores: Stores, { id }: ChildRow, { kind }: Failure): boolean {
  const worktree = worktreeOf(stores, id);
  return kind === "launch" && worktree !== undefined && worktree.stage !== "ready";
}

/** A session that has overflowed would do so again. Without it, the agent is given a digest of the transcript. */
export function forgetOverflowed(life: Lifecycle, { id }: ChildRow, { kind }: Failure): boolean {
  if (kind === "context_overflow") life.store.updateChild(id, { memory: undefined });
  return kind === "context_overflow";
}

/** It repeats the run's first prompt and its latest, since a turn that was cut off may never have reached the model. */
function promptToGoOn(life: Lifecycle, { child, row }: Run): string {
  const prompts: string[] = [];
  for (const { kind, child: of, run, text = "" } of readChain(life.store, child.id))
    if (kind === "prompt" && of === child.id && run === row.number && !text.startsWith(GO_ON)) prompts.push(text);
  const [first, ...later] = prompts;
  return [
    GO_ON,
    first && `The task is still this:\n\n${first}`,
    later[0] && `You were last told this:\n\n${later.at(-1)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
