// What a new chain of commits means for the children whose work the old one had.
import { type CommitRow, commitRowsOf, ownCommitOf } from "../queue/commits.js";
import { termsOf } from "../queue/entries.js";
import type { BranchCommit } from "./branch-commit.js";
import { type Draft, landingsOf } from "./draft.js";
import type { Effect } from "./journal.js";
import { changeFrom } from "./landed-change.js";
import type { Replayed } from "./replay.js";

/** By the id of a commit of the old branch: the commit that has its work now, alone or with other work. */
type Fates = Map<string, { commit: string; isOwn: boolean }>;

export async function effectsOf(draft: Draft, { chain, spent }: Replayed): Promise<Effect[]> {
  const { base, commits, drop, upstream } = draft;
  const fates: Fates = new Map();
  for (const { id } of spent) fates.set(id, { commit: chain.at(-1)?.id ?? base, isOwn: false });
  for (const [id, commit] of upstream) fates.set(id, { commit, isOwn: false });
  for (const { id, of, isRevert } of chain) if (!isRevert) fates.set(of.id, { commit: id, isOwn: true });

  const effects: Effect[] = [];
  for (const child of new Set([...commits.flatMap((commit) => commit.child ?? []), ...drop.keys()])) {
    const effect = await effectOn(child, draft, fates);
    if (effect) effects.push(effect);
  }
  return effects;
}

/** Gives nothing if the child's commits are all as they were. */
async function effectOn(child: string, draft: Draft, fates: Fates): Promise<Effect | undefined> {
  const { request, core, git, branch, commits, reverts, drop, mending } = draft;
  const dropped = drop.get(child);
  const rows = commitRowsOf(core, child).filter(({ merge }) => merge.branch !== branch);
  const going: BranchCommit[] = [];
  let hasChanged = false;
  for (const { row, commit } of landingsOf(core, child, branch, commits)) {
    const fate = commit && fates.get(commit.id);
    if (dropped !== undefined) going.push(commit ?? revertOf(row, reverts));
    else if (!commit) rows.push(row);
    else if (!fate) going.push(commit);
    else
      rows.push({ ...row, merge: { ...row.merge, commit: fate.commit }, original: fate.isOwn ? undefined : commit.id });
    hasChanged ||= fate !== undefined && fate.commit !== row.merge.commit;
  }
  if (going.length === 0) return hasChanged ? { child, rows } : undefined;

  const leavingWithIt = dropped === undefined ? [...mending] : [...drop.keys()];
  const after = leavingWithIt.filter((other) => request.dependentsOf(other).includes(child));
  const terms = { ...termsOf(core, child), ...(dropped === undefined && request.terms), branch };
  return { child, rows, leaving: { change: await changeFrom(git, going), terms, dropped, after } };
}

/** The commit that is reverted for a landing which is not among those that are rebuilt. */
function revertOf(row: CommitRow, reverts: BranchCommit[]): BranchCommit {
  const ofChild = (): BranchCommit | undefined => reverts.find(({ child }) => child === row.merge.child);
  return (reverts.find(({ id }) => id === ownCommitOf(row)) ?? ofChild()) as BranchCommit;
}
