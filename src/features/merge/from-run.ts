import { exclusively } from "../../agents/process/mutex.js";
import { abortable, promptAgain, type Run, type RunHooks, type RunRow } from "../../lifecycle/index.js";
import { type Core, optionsOf } from "../feature.js";
import { requireWorktree, worktreeOf } from "../worktrees/index.js";
import type { MergeOptions, Terms } from "./candidate.js";
import { retire } from "./landing.js";
import { prepareMend } from "./mend.js";
import { mergeQueue } from "./queue.js";
import { rule } from "./verdict.js";

/** A branch that is moving is waited for, and so is the removal of installed packages. */
const RELEASE_LIMIT = 120_000;

/**
 * Lands a run's work as the last step before it completes, so that its one report tells of the merge. The run keeps
 * its slot meanwhile, so the next child starts from what has landed. To mend is to take another turn.
 */
export function landFromRun(core: Core): RunHooks {
  const { life } = core;
  const requeued = new WeakMap<Run, Promise<void>>();
  const termsOf = ({ row, child }: Run): Terms | undefined =>
    row.merging?.terms ?? optionsOf<MergeOptions>(life.child(child.id)).mergeTerms;

  async function land(run: Run, terms: Terms): Promise<void> {
    const { signal } = run.scope;
    signal.throwIfAborted();
    const env = run.env ?? process.env;
    const mends = run.row.merging?.mends ?? 0;
    const note = (changes: Partial<RunRow["merging"]>): void =>
      run.save({ merging: { mends, ...run.row.merging, ...changes } });
    note({ queued: true });
    const candidate = mergeQueue(core).submit(run.child.id, terms, env, true);
    const judged = candidate.verdict.then((verdict) =>
      signal.aborted ? undefined : prepareMend(life, verdict, terms, mends, env),
    );
    signal.addEventListener("abort", () => {
      if (!candidate.landing)
        rule(core, candidate, { state: "refused", reason: "its run was stopped before its work landed" });
    });
    run.scope.defer(async () => {
      await Promise.allSettled([judged]);
      await removeLanded(run);
    }, RELEASE_LIMIT);
    const goOn = run.waitOn({ on: "merge" });
    const prompt = await abortable(judged, signal).finally(goOn);
    run.report({ merge: (await candidate.verdict).merge });
    note(prompt ? { queued: false, mends: mends + 1 } : { queued: false, judged: run.row.generation });
    if (prompt) promptAgain(life, run, prompt);
  }

  async function removeLanded(run: Run): Promise<void> {
    const { merging, extras } = run.row;
    if (!merging?.landed || extras?.merge?.state !== "merged") return;
    const { merge } = extras;
    const { path } = requireWorktree(life, life.child(run.child.id));
    run.report({ merge: await exclusively(path, () => retire(life, merge, merging.landed, run.env ?? process.env)) });
    run.save({ merging: { ...merging, landed: undefined } });
    if (!worktreeOf(life.child(run.child.id))?.stage) run.report({ worktree: undefined });
  }

  return {
    runStarted(run, takenUp) {
      const terms = takenUp && termsOf(run);
      if (!terms) return;
      run.scope.defer(() => removeLanded(run), RELEASE_LIMIT);
      if (!run.row.merging?.queued || run.row.outcome) return;
      const landing = land(run, terms).finally(() => requeued.delete(run));
      // Its failure is the run's, once that waits for it.
      void Promise.allSettled([landing]);
      requeued.set(run, landing);
    },
    beforeCompletion(run) {
      const terms = termsOf(run);
      const isDue = terms && run.row.merging?.judged !== run.row.generation;
      return requeued.get(run) ?? (isDue ? () => land(run, terms) : undefined);
    },
  };
}
