// One pull request, for the job's branch as it is.
import { branchCommitOf, requestedMerge, startOfOwnBranch } from "../../landing/index.js";
import { BroodError } from "../../lifecycle/index.js";
import type { Git } from "../../system/git.js";
import { type Commit, commitsIn } from "../../system/git-history.js";
import { keysOf, notesOn, rebuildFor } from "../rebuild/request.js";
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
  const notes = theirs ? await keepOthersWork(target, row, { theirs, base: tips.base, isDryRun }) : [];

  const commit = (await git.tipOf(branch)) as string;
  const { tree, conflicts } = await git.mergeCommits(tips.base, commit);
  const rebase = `\`brood rebase --onto ${remotes.base}/${base}\``;
  const isNothingNew = row.pull?.state !== "open" && !conflicts && tree === (await git.treeOf(tips.base));
  const ended = await whyEnded(git, row, commit, tips.base);
  const refusal = {
    merged: `${remotes.base}/${base} has all of ${branch} already, so nothing was pushed.`,
    closed: `${row.pull?.url} was closed, and has just this work, so nothing was pushed. Reopen it there if it is wanted.`,
    squashed: `${branch} still has the commits that were merged with ${row.pull?.url}, so nothing was pushed. Run ${rebase} first.`,
  };
  if (isNothingNew || ended) throw new BroodError("refused", refusal[(!isNothingNew && ended) || "merged"]);
  if (conflicts) notes.push(`${branch} conflicts with ${remotes.base}/${base}. ${rebase} has that mended.`);
  const commits = await commitsIn(git, [commit, `^${tips.base}`]);
  const { base: start = tips.base } = (await startOfOwnBranch(git, branch)) ?? {};
  const unpushed = commits.findIndex(({ id }) => id === start) + 1;
  if (unpushed > 0 && !theirs)
    notes.push(
      `${branch} begins with commits that ${remotes.base}/${base} lacks: ${namesOf(commits.slice(0, unpushed))}.`,
    );
  return { proposals: [{ row, push: { commit, children: childrenIn(commits) } }], notes, leftOut: [] };
}

/** How the last pull request has ended, if that speaks against another for this commit. */
async function whyEnded(
  git: Git,
  { pull }: PullRow,
  commit: string,
  base: string,
): Promise<"merged" | "closed" | "squashed" | undefined> {
  if (!pull || pull.state === "open") return undefined;
  if (await git.isAncestor(commit, pull.head))
    return pull.state === "merged" || commit === pull.head ? pull.state : undefined;
  const isRepeated =
    pull.state === "merged" && (await git.isAncestor(pull.head, commit)) && !(await git.isAncestor(pull.head, base));
  return isRepeated ? "squashed" : undefined;
}

/** Takes into the job's branch what others have pushed. Throws if that cannot be done without rewriting their commits. */
async function keepOthersWork(
  target: Target,
  row: PullRow,
  { theirs, base, isDryRun }: { theirs: string; base: string; isDryRun: boolean },
): Promise<string[]> {
  const { call, git, branch, remotes, author, worktree, terms } = target;
  const tip = (await git.tipOf(branch)) as string;
  const everHad = (await git.reflog(`refs/heads/${branch}`)).map(({ commit }) => commit);
  const others = await othersCommits(git, row, theirs, [tip, base, ...everHad]);
  if (others.length === 0) return requireNoneRemoved(target, row, tip, theirs).then(() => []);

  const shared = await sharedCommit(git, row, { tip, theirs, base });
  if (shared && (shared === tip || (await startOfOwnBranch(git, branch)))) {
    if (isDryRun) return [`${branch} would take in what was pushed to it: ${namesOf(others)}.`];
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

/** Throws if a push would bring back commits that someone has taken off the remote's branch. */
async function requireNoneRemoved(
  { call, git, branch, remotes }: Target,
  { pushed, pull }: PullRow,
  tip: string,
  theirs: string,
): Promise<void> {
  if (!pushed || pull?.state !== "open" || (await git.isAncestor(tip, theirs))) return;
  if (!(await git.isAncestor(theirs, pushed.commit)) || !(await git.isAncestor(pushed.commit, tip))) return;
  const removed = await commitsIn(git, [pushed.commit, `^${theirs}`]);
  if (!removed[0]) return;
  const children = childrenIn(removed);
  const drop = children[0]
    ? `To agree, run \`brood drop ${children.join(" ")}\`, which is ${keysOf(call, children)}. `
    : "";
  const cause = `Someone has taken commits off ${remotes.push}/${branch}: ${namesOf(removed)}. Nothing was pushed.`;
  throw new BroodError("refused", `${cause} ${drop}To put them back, run \`git push ${remotes.push} ${branch}\`.`);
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
