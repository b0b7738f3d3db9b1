import type { Core } from "../../features/feature.js";
import { type Address, BroodError } from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import type { Git } from "../../system/git.js";
import { commitsIn, commitsNamed } from "../../system/git-history.js";
import { worktreeOf } from "../../worktrees/index.js";
import type { Site } from "../checks/scratch.js";
import { type CommitRow, commitRowsOf, ownCommitOf } from "../queue/commits.js";
import type { Terms } from "../queue/entries.js";
import { type BranchStart, originNow, startOfOwnBranch } from "../queue/own-branch.js";
import { type BranchCommit, branchCommitOf } from "./branch-commit.js";
import type { Recipe } from "./replay.js";
import { findUpstream } from "./upstream.js";

export interface RebuildRequest {
  /** Where the branch's check runs. Its bounds are narrowed to those of each child whose work is checked. */
  site: Site;
  terms: Terms;
  address: Address;
  /** A new base. Only a branch that broodkit made is given one. */
  onto?: BranchStart;
  /** Someone has pushed `theirs` since the commit that both sides had. What the branch has added is laid behind that. */
  behind?: { shared: string; theirs: string };
  /** The children whose work is to go, each with the reason. */
  drop?: Map<string, string>;
  /** The branch moves only if `onto` has all of it. */
  mustBeMerged?: boolean;
  /** The children that come after this one, however indirectly. */
  dependentsOf(child: string): string[];
}

/** The branch as it is, and what it is to become. */
export interface Draft extends Recipe {
  request: RebuildRequest;
  core: Core;
  git: Git;
  branch: string;
  tip: string;
  drop: Map<string, string>;
  start?: BranchStart;
  /** By the id of each commit that the base has, the commit there that brought it. */
  upstream: Map<string, string>;
  mending: Set<string>;
}

export async function draftOf(request: RebuildRequest, git: Git): Promise<Draft> {
  const { site, terms, onto, behind, drop = new Map<string, string>() } = request;
  const [{ core, worktree }, { branch }] = [site, terms];
  const tip = await git.tipOf(branch);
  if (!tip)
    throw new BroodError("refused", `The branch ${branch} is gone. If it was merged, use \`git revert\` there.`);
  const own = await startOfOwnBranch(git, branch);
  if (onto && !own)
    throw new BroodError("refused", `${branch} is your own branch, which broodkit never rewrites. Use git for that.`);

  // What has been merged into the branch that it follows stays as it is.
  const merged = onto?.base ?? (own?.origin === "HEAD" ? undefined : own?.origin);
  const excluded = behind ? [behind.shared] : own && [own.base, merged ?? own.base];
  const listed = excluded ? await commitsIn(git, [tip, ...excluded.map((commit) => `^${commit}`)]) : [];
  const children = listed.flatMap((commit) => branchCommitOf(commit, []).child ?? []);
  const plans = [worktree, ...[...children, ...drop.keys()].map((child) => worktreeOf(core, child))].flatMap(
    (each) => each?.plan?.path ?? [],
  );
  const commits = listed.map((commit) => branchCommitOf(commit, [...new Set(plans)]));
  if (commits[0]?.parents.length === 0)
    throw new BroodError("refused", `${branch} no longer begins where broodkit began it. Use git to rebuild it.`);

  const fixed = [...drop.keys()].flatMap((child) =>
    landingsOf(core, child, branch, commits).flatMap(({ row, commit }) => (commit ? [] : row)),
  );
  const ids = fixed.map(ownCommitOf);
  const reverts = (await commitsNamed(git, await newestFirst(git, ids))).map((commit) => branchCommitOf(commit, plans));
  if (reverts.length < ids.length)
    throw new BroodError("refused", "Git no longer has the commit that a task landed as. Undo its work by hand.");
  const recipe = { base: behind?.theirs ?? commits[0]?.parents[0] ?? tip, commits, reverts };
  const draft: Draft = {
    request,
    core,
    git,
    branch,
    tip,
    drop,
    start: own,
    ...recipe,
    upstream: new Map(),
    mending: new Set(),
  };
  if (behind) return draft;
  const newest = onto ?? (own && (await originNow(git, own)));
  return newest ? withNewBase(draft, newest) : draft;
}

/** Moves a draft to a new base. A drop does so only if that base has the dropped work, which then has to be reverted there. */
async function withNewBase(draft: Draft, start: BranchStart): Promise<Draft> {
  const { request, git, tip, drop, commits, reverts } = draft;
  const upstream = await findUpstream(git, commits, start.base);
  const going = commits.filter(({ child = "" }) => drop.has(child)).reverse();
  const merged = going.filter(({ id }) => upstream.has(id));
  if (!request.onto && merged.length === 0) return draft;
  for (const commit of commits.filter(({ id }) => !upstream.has(id))) {
    if (!(await isMergeByHand(git, commit, start.base))) continue;
    // What a person did in a merge of the base cannot be laid on a later one, so that is merged in as well.
    const recipe = { base: tip, commits: [], mergeIn: start, reverts: [...going, ...reverts] };
    return { ...draft, ...recipe, start: { ...start, base: draft.start?.base ?? start.base } };
  }
  return { ...draft, start, base: start.base, upstream, reverts: [...merged, ...reverts] };
}

/** Whether a commit merges an ancestor of `base`, and is not what git would have made of that by itself. */
async function isMergeByHand(
  git: Git,
  { id, parents: [ours = "", theirs] }: BranchCommit,
  base: string,
): Promise<boolean> {
  if (!theirs || !(await git.isAncestor(theirs, base))) return false;
  return (await git.mergeCommits(ours, theirs)).tree !== (await git.treeOf(id));
}

/** Commits that landed in one second have one date, so their order is told by how many ancestors each has. */
async function newestFirst(git: Git, ids: string[]): Promise<string[]> {
  const depths = new Map<string, number>();
  for (const id of ids) depths.set(id, Number(await git.run(["rev-list", "--count", "--ignore-missing", id])));
  return ids.toSorted((a, b) => (depths.get(b) ?? 0) - (depths.get(a) ?? 0));
}

/**
 * A child's landings on a branch, each with its commit among these, if that is there. They are paired from the newest
 * back, and not by id, since a person may have rebased the branch or amended a commit.
 */
export function landingsOf(
  stores: Stores,
  child: string,
  branch: string,
  commits: BranchCommit[],
): { row: CommitRow; commit?: BranchCommit }[] {
  const own = commits.filter((commit) => commit.child === child);
  const rows = commitRowsOf(stores, child).filter(({ merge }) => merge.branch === branch);
  return rows.map((row, at) => ({ row, commit: own[own.length - rows.length + at] }));
}
