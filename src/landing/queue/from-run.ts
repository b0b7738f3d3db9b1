import { type Core, optionsOf } from "../../features/feature.js";
import type { Run, RunHooks, RunRow } from "../../lifecycle/index.js";
import { abortable, addressOf, messageOf, promptAgain, sanitize } from "../../lifecycle/index.js";
import { exclusively } from "../../system/mutex.js";
import { requireWorktree, worktreeOf } from "../../worktrees/index.js";
import type { MergeOptions, Terms } from "./candidate.js";
import { removeMergedWorktree } from "./landing.js";
import { layWorkOn, prepareMend } from "./mend.js";
import { mergeQueue } from "./queue.js";

/** A branch that is moving is waited for, and so is the removal of installed packages. */
const RELEASE_LIMIT = 120_000;

/**
 * Lands a run's work as the last step before it completes, so that its one report tells of the merge. The run keeps
 * its slot meanwhile, so the next child starts from what has landed. To mend is to take another turn.
 */
export function landFromRun(core: Core): RunHooks {
  const { life } = core;
  /** What a restart cut short. The run takes no turn and does not complete until that is done. */
  const resumed = new WeakMap<Run, Promise<void>>();
  const termsOf = ({ row, child }: Run): Terms | undefined =>
    row.merging?.terms ?? optionsOf<MergeOptions>(life.child(child.id)).mergeTerms;

  async function land(run: Run, terms: Terms): Promise<void> {
    const { signal } = run.scope;
    signal.throwIfAborted();
    const env = run.env ?? process.env;
    const mends = run.row.merging?.mends ?? 0;
    const earlier = run.row.extras?.merge;
    saveMerging(run, { queued: true });
    const queue = mergeQueue(core);
    const candidate = queue.submit(run.child.id, terms, env, true);
    const judged = candidate.verdict
      .then((verdict) => (signal.aborted ? undefined : prepareMend(life, verdict, terms, mends, env)))
      .catch(
        (error: unknown) => void run.warn(`It could not be asked to mend its work: ${sanitize(messageOf(error))}`),
      );
    signal.addEventListener("abort", () => queue.withdraw(run.child.id, "its run was stopped before its work landed"));
    run.scope.defer(() => judged.then(() => removeLanded(run)), RELEASE_LIMIT);
    const prompt = await run.during({ on: "merge" }, () => abortable(judged, signal));
    const { merge } = await candidate.verdict;
    // A follow-up that changed nothing does not take back what its run has landed.
    run.report({ merge: merge.state === "unchanged" && earlier?.state === "merged" ? earlier : merge });
    saveMerging(run, prompt ? { queued: false, mends: mends + 1 } : { queued: false, judged: run.row.generation });
    if (prompt) promptAgain(life, run, prompt);
    await goOnFromLanded(run);
  }

  /** If a follow-up has come meanwhile, only what it changes is left to land, even if that undoes what has. */
  async function goOnFromLanded(run: Run): Promise<void> {
    const { merging, extras } = run.row;
    const { id } = run.child;
    if (!merging?.landed || extras?.merge?.state !== "merged" || life.store.inbox(addressOf(id)).length === 0) return;
    if (await layWorkOn(life, id, extras.merge.commit, run.env ?? process.env)) saveMerging(run, { landed: undefined });
  }

  async function removeLanded(run: Run): Promise<void> {
    const { merging, extras } = run.row;
    if (!merging?.landed || extras?.merge?.state !== "merged") return;
    const { merge } = extras;
    const { path } = requireWorktree(life, life.child(run.child.id));
    run.report({
      merge: await exclusively(path, () => removeMergedWorktree(life, merge, merging.landed, run.env ?? process.env)),
    });
    saveMerging(run, { landed: undefined });
    if (!worktreeOf(life.child(run.child.id))?.stage) run.report({ worktree: undefined });
  }

  return {
    runStarted(run, takenUp) {
      const terms = takenUp && termsOf(run);
      if (!terms) return;
      run.scope.defer(() => removeLanded(run), RELEASE_LIMIT);
      if (run.row.outcome) return;
      const rest = (run.row.merging?.queued ? land(run, terms) : goOnFromLanded(run)).finally(() =>
        resumed.delete(run),
      );
      // Its failure is the run's, once that waits for it.
      void Promise.allSettled([rest]);
      resumed.set(run, rest);
    },
    beforeSlot: (run) => resumed.get(run),
    beforeCompletion(run) {
      const terms = termsOf(run);
      const isDue = terms && run.row.merging?.judged !== run.row.generation;
      return resumed.get(run) ?? (isDue ? () => land(run, terms) : undefined);
    },
  };
}

function saveMerging(run: Run, changes: Partial<RunRow["merging"]>): void {
  run.save({ merging: { mends: 0, ...run.row.merging, ...changes } });
}
