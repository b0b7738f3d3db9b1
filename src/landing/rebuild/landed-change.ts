import { BroodError, type Environment } from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import { Git, OWN_IDENTITY } from "../../system/git.js";
import { commitsNamed } from "../../system/git-history.js";
import type { Change, Worktree } from "../../worktrees/index.js";
import { mergeTrees } from "../queue/combine.js";
import { commitRowsOf, ownCommitOf } from "../queue/commits.js";
import { type BranchCommit, branchCommitOf, withoutTicks } from "./branch-commit.js";

/** All that a child has landed, if it has landed anything. */
export async function landedChange(stores: Stores, worktree: Worktree, env: Environment): Promise<Change | undefined> {
  const git = Git.ofRepository(worktree.repository, env);
  const ids = commitRowsOf(stores, worktree.owner).map(ownCommitOf);
  const commits = (await commitsNamed(git, ids)).map((commit) =>
    branchCommitOf(commit, worktree.plan ? [worktree.plan.path] : []),
  );
  if (commits.length < ids.length)
    throw new BroodError("unavailable", `Git no longer has the commit that ${worktree.owner} landed as.`);
  return commits.length > 0 ? changeFrom(git, commits) : undefined;
}

/** These commits of one child as one change, less their ticks. Where they do not fit together, it has conflict markers. */
export async function changeFrom(git: Git, commits: BranchCommit[]): Promise<Change> {
  const [first] = commits as [BranchCommit];
  const base = first.parents[0] as string;
  let head = base;
  for (const commit of commits) {
    const { tree } = await mergeTrees(git, commit.parents[0] as string, head, await withoutTicks(git, commit));
    head = await git.scratchCommit(tree, head);
  }
  const tree = await git.treeOf(head);
  head = await git.with(OWN_IDENTITY).run(["commit-tree", "--no-gpg-sign", "-p", base, tree], first.message);
  return { base, tree, files: tree, head, message: first.message };
}
