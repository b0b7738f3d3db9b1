// One pull request, for the job's branch as it is.
import { branchCommitOf, requestedMerge, startOfOwnBranch } from "../../landing/index.js";
import { BroodError } from "../../lifecycle/index.js";
import type { Git } from "../../system/git.js";
import { type Commit, commitsIn } from "../../system/git-history.js";
import { notesOn, rebuildFor } from "../rebuild/request.js";
import { namesOf, othersCommits, type Proposals } from "./proposal.js";
import type { RemoteTips } from "./remote.js";
import { type PullRow, pullRowsOf, updatePullRow } from "./tables.js";
import type { Target } from "./target.js";

export async function proposeBranch(target: Target, tips: RemoteTips, isDryRun = false): Promise<Proposals> {
  const { call, job, git, branch, base, remotes, forge } = target;
  if (branch === base || branch === forge?.defaultBranch)
    throw new BroodError(
      "usage",
      `The job ${job.name} landed on ${branch} itself, which broodkit never pushes. \`brood pr --each\` gives its tasks branches of their own.`,
    );
  const row = pullRowsOf(call, job.id).find((each) => each.branch === branch) ?? {
    job: job.id,
    branch,
    base,
    isWhole: true,
  };
  const theirs = tips.branches.get(branch);
  const notes = theirs && !isDryRun ? await keepOthersWork(target, row, theirs, tips.base) : [];

  const commit = (await git.tipOf(branch)) as string;
  const isMerged = row.pull?.state === "merged" && (await git.isAncestor(commit, row.pull.head));
  const { tree, conflicts } = await git.mergeCommits(tips.base, commit);
  if (row.pull?.state !== "open" && (isMerged || (!conflicts && tree === (await git.treeOf(tips.base)))))
    throw new BroodError("refused", `${remotes.base}/${base} has all of ${branch} already, so nothing was pushed.`);
  if (conflicts)
    notes.push(
      `${branch} conflicts with ${remotes.base}/${base}. \`brood rebase --onto ${remotes.base}/${base}\` has that mended.`,
    );
  const commits = await commitsIn(git, [commit, `^${tips.base}`]);
  const { base: start = tips.base } = (await startOfOwnBranch(git, branch)) ?? {};
  const unpushed = commits.findIndex(({ id }) => id === start) + 1;
  if (unpushed > 0 && !theirs)
    notes.push(
      `${branch} begins with commits that ${remotes.base}/${base} lacks: ${namesOf(commits.slice(0, unpushed))}.`,
    );
  return { proposals: [{ row, push: { commit, children: childrenIn(commits) } }], notes, leftOut: [] };
}

/** Takes into the job's branch what others have pushed. Throws if that cannot be done without rewriting their commits. */
async function keepOthersWork(target: Target, row: PullRow, theirs: string, base: string): Promise<string[]> {
  const { call, git, branch, remotes, author, worktree, terms } = target;
  const tip = (await git.tipOf(branch)) as string;
  const everHad = (await git.reflog(`refs/heads/${branch}`)).map(({ commit }) => commit);
  const others = await othersCommits(git, row, theirs, [tip, base, ...everHad]);
  if (others.length === 0) return [];

  const shared = await sharedCommit(git, row, { tip, theirs, base });
  if (shared && (shared === tip || (await startOfOwnBranch(git, branch)))) {
    const rebuilt = await rebuildFor(call, { author, worktree, terms, behind: { shared, theirs } });
    updatePullRow(call, row, { isShared: true, pushed: { children: [], ...row.pushed, commit: theirs } });
    await Promise.all(rebuilt?.mending.map((child) => requestedMerge(call, child)) ?? []);
    const taken = `${branch} has taken in what was pushed to it: ${namesOf(others)}.`;
    return [taken, ...(rebuilt ? notesOn(call, rebuilt) : [])];
  }
  const lost = await withoutCopies(git, others, tip, theirs);
  if (lost.length === 0) return [];
  const ids = lost.map(({ id }) => id.slice(0, 12)).join(" ");
  const command =
    lost.length > 10 || lost.some(({ parents }) => parents[1])
      ? `merge ${remotes.push}/${branch}`
      : `cherry-pick ${ids}`;
  throw new BroodError(
    "refused",
    `${remotes.push}/${branch} has commits that your ${branch} lacks: ${namesOf(lost)}. Nothing was pushed. ` +
      `Take them in with \`git switch ${branch} && git ${command}\`, and run this again. If nobody needs them, delete that branch on the remote.`,
  );
}

/** The last commit that the two sides had in common, if ours has only grown since and theirs still has every task. */
async function sharedCommit(
  git: Git,
  { pushed, pull }: PullRow,
  { tip, theirs, base }: { tip: string; theirs: string; base: string },
): Promise<string | undefined> {
  if (!pushed || (pull && pull.state !== "open")) return undefined;
  if (!(await git.isAncestor(pushed.commit, tip)) || (await git.isAncestor(pushed.commit, base))) return undefined;
  if (await git.isAncestor(pushed.commit, theirs)) return git.run(["merge-base", tip, theirs]);
  const kept = childrenIn(await commitsIn(git, [theirs, `^${base}`]));
  return pushed.children.every((child) => kept.includes(child)) ? pushed.commit : undefined;
}

/** Leaves out each commit whose patch `tip` has, and each merge that git would have made by itself. */
async function withoutCopies(git: Git, commits: Commit[], tip: string, theirs: string): Promise<Commit[]> {
  const marks = await git.run(["cherry", tip, theirs]);
  const lost: Commit[] = [];
  for (const commit of commits) {
    const [first = "", second] = commit.parents;
    const isPlainMerge = second && (await git.mergeCommits(first, second)).tree === (await git.treeOf(commit.id));
    if (!isPlainMerge && !marks.includes(`- ${commit.id}`)) lost.push(commit);
  }
  return lost;
}

function childrenIn(commits: Commit[]): string[] {
  return [...new Set(commits.flatMap((commit) => branchCommitOf(commit, []).child ?? []))];
}
