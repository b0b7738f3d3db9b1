import type { Git, MergedTree } from "../../system/git.js";
import type { Change } from "../../worktrees/index.js";

/** The tree of a change laid on `tip`. */
export async function combine(git: Git, tip: string, change: Change): Promise<MergedTree> {
  return mergeTrees(git, await baseOf(git, tip, change), tip, change.tree);
}

/** Whether `tip` has all that a commit did. Nothing, if the two conflict, so that it cannot be told. */
export async function holdsWorkOf(git: Git, tip: string, commit: string): Promise<boolean | undefined> {
  const { tree, conflicts } = await mergeTrees(
    git,
    await git.run(["rev-parse", `${commit}^`]),
    tip,
    `${commit}^{tree}`,
  );
  return conflicts ? undefined : (await git.changedPaths(tip, tree)).length === 0;
}

/** Once the branch has the work that a fork began with, only what the fork did after that is left to merge. */
async function baseOf(git: Git, tip: string, { base, inherited }: Change): Promise<string> {
  // The fork may have caught up with the branch since, or git may have collected that commit.
  if (!inherited || !(await git.isAncestor(base, inherited))) return base;
  const { tree, conflicts } = await mergeTrees(git, base, tip, `${inherited}^{tree}`);
  return !conflicts && (await git.changedPaths(tip, tree)).length === 0 ? inherited : base;
}

/** Lays the step from the commit `base` to the tree `theirs` on `tip`. Git 2.38 cannot be told a base, so each side becomes a commit on it. */
export async function mergeTrees(git: Git, base: string, tip: string, theirs: string): Promise<MergedTree> {
  if (tip === base) return { tree: theirs };
  const [ours, commit] = await Promise.all([git.scratchCommit(`${tip}^{tree}`, base), git.scratchCommit(theirs, base)]);
  return mergeOnto(git, tip, commit, ours);
}

/** Lays the commit `theirs` on `tip`. `ours` has the files of `tip`, and must descend from the parent of `theirs`. */
export async function mergeOnto(git: Git, tip: string, theirs: string, ours = tip): Promise<MergedTree> {
  const merged = await git.mergeCommits(ours, theirs);
  // The branch may have attributes that the checkout lacks. Git before 2.43 ignores this variable, or fails on it.
  return merged.conflicts
    ? git
        .with({ GIT_ATTR_SOURCE: tip })
        .mergeCommits(ours, theirs)
        .catch(() => merged)
    : merged;
}
