import type { CommitRow } from "../queue/commits.js";
import { commitRowsOf, ownCommitOf } from "../queue/commits.js";
import { termsOf } from "../queue/entries.js";
import type { BranchCommit } from "./branch-commit.js";
import { type Draft, landingsOf } from "./draft.js";
import type { Effect } from "./journal.js";
import { changeFrom } from "./landed-change.js";
import type { Link, Replayed } from "./replay.js";

/** Where a commit of the old branch is now: in a commit of its own, within another's, or nowhere. */
type Fate = { commit: string; isOwn: boolean } | undefined;

export async function effectsOf(draft: Draft, { chain, spent }: Replayed): Promise<Effect[]> {
  const { request, git, base, commits, reverts, upstream, mending } = draft;
  const {
    site: { core },
    terms,
    drop = new Map<string, string>(),
    dependentsOf,
  } = request;
  const links = new Map(chain.flatMap((link): [string, Link][] => (link.isRevert ? [] : [[link.of.id, link]])));
  function fateOf(commit: BranchCommit): Fate {
    const [own, other] = [
      links.get(commit.id)?.id,
      upstream.get(commit.id) ?? (spent.includes(commit) ? (chain.at(-1)?.id ?? base) : undefined),
    ];
    return own ? { commit: own, isOwn: true } : other ? { commit: other, isOwn: false } : undefined;
  }

  const effects: Effect[] = [];
  for (const child of new Set([...commits.flatMap((commit) => commit.child ?? []), ...drop.keys()])) {
    const landings = landingsOf(core, child, terms.branch, commits);
    if (!drop.has(child) && landings.every(({ row, commit }) => !commit || fateOf(commit)?.commit === row.merge.commit))
      continue;
    const elsewhere = commitRowsOf(core, child).filter(({ merge }) => merge.branch !== terms.branch);
    const staying = drop.has(child)
      ? []
      : landings.flatMap(({ row, commit }) => (commit ? rowAfter(row, commit, fateOf(commit)) : row));
    const going = landings.flatMap(
      ({
        row,
        commit = reverts.find(({ id }) => id === ownCommitOf(row)) ?? reverts.find((each) => each.child === child),
      }) => (commit && (drop.has(child) || (commits.includes(commit) && !fateOf(commit))) ? commit : []),
    );
    const after = [...mending, ...drop.keys()]
      .filter((other) => drop.has(other) === drop.has(child))
      .filter((other) => dependentsOf(other).includes(child));
    const own = drop.has(child)
      ? { ...termsOf(core, child), branch: terms.branch }
      : { ...termsOf(core, child), ...terms };
    const leaving = going[0] && { change: await changeFrom(git, going), terms: own, dropped: drop.get(child), after };
    effects.push({ child, rows: [...elsewhere, ...staying], leaving });
  }
  return effects;
}

function rowAfter(row: CommitRow, before: BranchCommit, fate: Fate): CommitRow[] {
  if (!fate) return [];
  const original = fate.isOwn ? undefined : before.id;
  return [{ ...row, merge: { ...row.merge, commit: fate.commit }, original }];
}
