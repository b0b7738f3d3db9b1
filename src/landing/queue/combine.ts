import { fields, type Git, gitFailure } from "../../system/git.js";
import { changedPaths, type Work } from "../../worktrees/index.js";

/** Files that conflict have markers in the tree, with our side first. */
interface Combined {
  tree: string;
  conflicts?: string[];
}

/** The tree of the work laid on `tip`. */
export async function combine(git: Git, tip: string, work: Work): Promise<Combined> {
  return mergeTrees(git, await baseOf(git, tip, work), tip, work.tree);
}

/** From the base that git finds for the two. */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<Combined> {
  const trial = await git.attempt(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs]);
  const [tree, ...conflicts] = fields(trial.stdout);
  if (trial.code === 129) throw new Error("merging needs git 2.38 or later");
  if (!tree) throw gitFailure(["merge-tree"], trial);
  return trial.code === 0 ? { tree } : { tree, conflicts };
}

/** Once the branch has the work that a fork began with, only what the fork did after that is left to merge. */
async function baseOf(git: Git, tip: string, { from, inherited }: Work): Promise<string> {
  // It may have caught up with the branch since, or git may have collected that commit.
  if (!inherited || (await git.attempt(["merge-base", "--is-ancestor", from, inherited])).code !== 0) return from;
  const { tree, conflicts } = await mergeTrees(git, from, tip, `${inherited}^{tree}`);
  return !conflicts && (await changedPaths(git, tip, tree)).length === 0 ? inherited : from;
}

/** Git 2.38 cannot be told the base, so each side becomes a commit on it. */
async function mergeTrees(git: Git, base: string, tip: string, theirs: string): Promise<Combined> {
  if (tip === base) return { tree: theirs };
  const sides = await Promise.all([git.scratchCommit(`${tip}^{tree}`, base), git.scratchCommit(theirs, base)]);
  return mergeCommits(git, ...sides);
}
