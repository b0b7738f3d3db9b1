import { amendReport, runsOf } from "../features/children.js";
import { emit } from "../features/events/index.js";
import { definedOnly, isWithin, type Lifecycle } from "../lifecycle/index.js";
import type { Merge, MergeResult } from "../records.js";
import type { Stores } from "../store/child-table.js";
import { worktreeOf } from "../worktrees/index.js";
import type { Gate, Objection } from "./gate.js";
import { landedCommits } from "./queue/commits.js";
import { entryOf, isOpen, openEntry, type Terms, termsOf, updateEntry } from "./queue/entries.js";

/** The part of a Merge that says whose work it is about, and which branch. */
type Heading = Omit<Merge, keyof MergeResult>;

export function mergeOf(life: Lifecycle, child: string, how: { branch?: string; dryRun?: boolean }): Heading {
  const name = life.store.child(child)?.name;
  return definedOnly({ child, name, branch: how.branch, dryRun: how.dryRun || undefined });
}

export function heldBy({ name }: Gate, { summary, details }: Objection): MergeResult {
  return { state: "held", gate: name, reason: summary, output: details };
}

export function withWarnings(merge: Merge, warnings: string[]): Merge {
  return warnings.length > 0 ? { ...merge, warnings: [...(merge.warnings ?? []), ...warnings] } : merge;
}

/** Records that work which was to land did not get as far as the queue. */
export function holdBack(stores: Stores, child: string, result: MergeResult): void {
  const terms = termsOf(stores, child) as Terms;
  const merge = { ...mergeOf(stores.life, child, terms), ...result };
  openEntry(stores, { child, terms, state: "closed", merge });
  recordMerge(stores, merge);
}

/** Ends a child's place in the queue with this result, or else with the one that the queue gave, and tells of it. */
export function closeEntry(stores: Stores, child: string, result?: Merge): void {
  const entry = entryOf(stores, child);
  if (!isOpen(entry)) return;
  const merge = result ?? entry?.merge;
  updateEntry(stores, child, { state: "closed", merge });
  if (merge) recordMerge(stores, merge);
}

/** Puts a result on the reports that name the worktree, in its place if that is gone, and emits the event. */
export function recordMerge(stores: Stores, result: Merge): void {
  const { life } = stores;
  const owner = life.child(result.child);
  const { path, stage } = worktreeOf(stores, owner.id) ?? {};
  // Work that has landed stays so, though a later run has nothing to add.
  const merge = (result.state === "unchanged" && landedCommits(stores, owner.id).at(-1)) || result;
  const isGone = result.state === "merged" || !stage;
  // A child below the owner names the worktree too, if it was the one to make it again.
  const family = life.store.children({ root: owner.root }).filter((child) => isWithin(child, owner.id));
  for (const run of family.flatMap((child) => runsOf(life, child))) {
    if (!run.extras?.worktree || run.extras.worktree.path !== path) continue;
    amendReport(life, run, { worktree: isGone && run.endedAt !== undefined ? undefined : run.extras.worktree, merge });
  }
  emit(life, owner.id, { type: "merge", merge: result });
}
