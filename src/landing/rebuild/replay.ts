import { BroodError, printable, someOf } from "../../lifecycle/index.js";
import type { Git } from "../../system/git.js";
import { type Commit, commitsNamed } from "../../system/git-history.js";
import { type Committer, committerIn } from "../queue/committer.js";
import type { BranchStart } from "../queue/own-branch.js";
import { applyCommit, type BranchCommit, branchCommitOf, subjectOf } from "./branch-commit.js";

/** A base, and what is to be laid on it. */
export interface Recipe {
  base: string;
  commits: BranchCommit[];
  /** This is merged in after them. */
  mergeIn?: BranchStart;
  /** These are undone at the end, the newest first. */
  reverts: BranchCommit[];
}

/** The commit `id` of the new branch, and the one of the old that it repeats or reverts. */
export type Link = { id: string; of: BranchCommit; isRevert?: true };

export interface Replayed {
  chain: Link[];
  /** Those that changed nothing there. */
  spent: BranchCommit[];
}

/**
 * Makes the commits of a rebuilt branch, and moves no ref. One that `isLeftOut` is passed over. `onConflict` is told
 * of one that does not fit, and either throws or has it left out.
 */
export async function replay(
  git: Git,
  { base, commits, mergeIn, reverts }: Recipe,
  isLeftOut: (commit: BranchCommit) => boolean,
  onConflict: (commit: BranchCommit, files: string[]) => void,
): Promise<Replayed> {
  const makeCommit = await committerIn(git);
  const [chain, spent]: [Link[], BranchCommit[]] = [[], []];
  const tip = (): string => chain.at(-1)?.id ?? base;
  const changesWork = async ({ ticks }: BranchCommit, tree: string): Promise<boolean> =>
    (await git.changedPaths(tip(), tree)).some((path) => !ticks.includes(path));

  /** What a person's merge brought in, less what the new branch has. Nothing, if it only caught up with that. */
  async function mergedBy({ parents: [, ...others] }: BranchCommit): Promise<string[] | undefined> {
    const kept: string[] = [];
    let isNeeded = others.length === 0;
    for (const other of others) {
      if (await git.isAncestor(other, tip())) continue;
      isNeeded = true;
      // A line that forked from a commit which is being replaced would bring that commit back.
      const replaced = commits.find(({ id }) => !chain.some((link) => link.id === id));
      if (!replaced || !(await git.isAncestor(replaced.id, other))) kept.push(other);
    }
    return isNeeded ? kept : undefined;
  }

  for (const commit of commits) {
    if (isLeftOut(commit)) continue;
    if (commit.parents[0] === tip()) {
      chain.push({ id: commit.id, of: commit });
      continue;
    }
    const merged = await mergedBy(commit);
    if (!merged) continue;
    const { tree, conflicts } = await applyCommit(git, commit, tip());
    if (conflicts) onConflict(commit, conflicts);
    else if (commit.files.length > 0 && !(await changesWork(commit, tree))) spent.push(commit);
    else chain.push({ id: await makeCommit(tree, [tip(), ...merged], commit.message, commit.author), of: commit });
  }
  if (mergeIn) chain.push(await mergeOf(git, makeCommit, tip(), mergeIn));
  for (const commit of reverts) {
    const { tree, conflicts } = await applyCommit(git, commit, tip(), true);
    if (conflicts) throw cannotRevert(commit, conflicts);
    const message = `Revert "${subjectOf(commit)}"\n\nThis reverts commit ${commit.id}.\n\nBrood-Dropped: ${commit.child}\n`;
    if (await changesWork(commit, tree))
      chain.push({ id: await makeCommit(tree, [tip()], message), of: commit, isRevert: true });
  }
  return { chain, spent };
}

async function mergeOf(git: Git, makeCommit: Committer, tip: string, { origin, base }: BranchStart): Promise<Link> {
  const name = origin.replace(/^refs\/\w+\//, "");
  const { tree, conflicts } = await git.mergeCommits(tip, base);
  if (conflicts) {
    const cause = `You have merged ${name} into this branch by hand, and its newest commits conflict in ${printable(someOf(conflicts, 5))}.`;
    throw new BroodError("refused", `${cause} Nothing has changed. Merge those too, and run this again.`);
  }
  const [commit] = await commitsNamed(git, [await makeCommit(tree, [tip, base], `Merge ${name}\n`)]);
  const of = branchCommitOf(commit as Commit, []);
  return { id: of.id, of };
}

export function nameOf(commit: BranchCommit): string {
  return `${commit.id.slice(0, 8)} (${printable(subjectOf(commit))})`;
}

function cannotRevert(commit: BranchCommit, files: string[]): BroodError {
  const cause = `${nameOf(commit)} cannot be reverted, since later commits have changed the same lines of ${printable(someOf(files, 5))}.`;
  return new BroodError(
    "refused",
    `${cause} Drop their tasks too, or run \`git revert ${commit.id.slice(0, 8)}\` yourself.`,
  );
}
