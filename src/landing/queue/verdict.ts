import { emit } from "../../features/events/index.js";
import type { Core } from "../../features/feature.js";
import { isWithin, type Lifecycle, type Merge, type MergeResult, unlessHalted } from "../../lifecycle/index.js";
import { worktreeOf } from "../../worktrees/index.js";
import type { Candidate, Terms } from "./candidate.js";

/** Gives a candidate its verdict, unless it has one. `fault` is for one that its child could put right. */
export function giveVerdict({ life }: Core, candidate: Candidate, result: MergeResult, fault?: string): void {
  if (candidate.isSettled) return;
  let merge: Merge = { child: candidate.child, ...result };
  unlessHalted(life, () => {
    merge = { ...headingOf(life, candidate.child, candidate.terms), ...result };
    if (!merge.dryRun && life.store.child(merge.child)) recordMerge(life, merge);
  });
  candidate.settle({ merge, fault });
}

export function headingOf(
  life: Lifecycle,
  child: string,
  { branch, dryRun }: Partial<Terms>,
): Omit<Merge, keyof MergeResult> {
  const name = life.store.child(child)?.name;
  return { child, ...(name && { name }), ...(branch && { branch }), ...(dryRun && { dryRun }) };
}

/** Emits the event, and puts the record on the reports that name the worktree, in its place if that is gone. */
export function recordMerge(life: Lifecycle, merge: Merge): void {
  const { store } = life;
  const owner = life.child(merge.child);
  const { path, stage } = worktreeOf(owner) ?? {};
  const isGone = merge.state === "merged" || !stage;
  // A child below the owner names the worktree too, if it was the one to make it again.
  const family = store.children({ root: owner.root }).filter((child) => isWithin(child, owner.id));
  for (const { id, run: last } of family) {
    for (let number = 1; number <= last; number++) {
      const live = number === last ? life.live.get(id) : undefined;
      const run = live?.row ?? store.run(id, number);
      if (!run || run.extras?.worktree?.path !== path) continue;
      // A report tells of a merge that did not happen only if its own run was to merge, since that sets an exit code.
      if (!isGone && !run.merging) continue;
      const worktree = isGone && run.endedAt !== undefined ? undefined : run.extras?.worktree;
      store.saveRun(Object.assign(run, { extras: { ...run.extras, worktree, merge } }));
    }
  }
  emit(life, merge.child, { type: "merge", merge });
}
