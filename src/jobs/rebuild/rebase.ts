import type { Call, Core } from "../../features/feature.js";
import { type BranchStart, landedCommits, originNow, startOfOwnBranch, termsOf } from "../../landing/index.js";
import { BroodError } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { relocate, requireWorktree } from "../../worktrees/index.js";
import type { JobRow } from "../jobs.js";
import { childrenOf } from "../tasks.js";
import { notesOn, rebuildFor, shortName } from "./request.js";

/** Rebuilds a job's branch on the tip of the branch that it began from, or on `ref`. */
export async function rebaseJob(
  call: Call & Core,
  job: JobRow,
  ref?: string,
): Promise<{ mending: string[]; notes: string[] }> {
  const { cwd, env = process.env } = call;
  const children = childrenOf(call, job).filter(({ id }) => termsOf(call, id));
  const author = children.findLast(({ id }) => landedCommits(call, id).length > 0) ?? children.at(-1);
  const terms = author && termsOf(call, author.id);
  if (!author || !terms)
    throw new BroodError("usage", `No task of the job ${job.name} is to land, so it has no branch to rebase.`);
  const { branch } = terms;
  const worktree = await relocate(call, requireWorktree(call, author.id), cwd, env);
  const git = Git.in(job.project, env);
  const tip = await git.tipOf(branch);
  if (!tip) return { mending: [], notes: [`There is no branch ${branch}. The next task to land makes it anew.`] };
  const start = await startOfOwnBranch(git, branch);
  if (!start)
    throw new BroodError(
      "refused",
      `${branch} is your own branch, which broodkit never rewrites. Use \`git rebase\` for it.`,
    );

  const onto = ref === undefined ? await originNow(git, start) : await startAt(git, ref, start);
  if (!onto) throw new BroodError("usage", `The branch that ${branch} began from is gone. Give --onto REF.`);
  const name = ref ?? shortName(onto.origin);
  if (await isUpToDate(git, tip, start, onto)) return { mending: [], notes: [`${branch} is up to date with ${name}.`] };
  const rebuilt = await rebuildFor(call, { author, worktree, terms, onto });
  return {
    mending: rebuilt?.mending ?? [],
    notes: [`${branch} is rebuilt on ${name}.`, ...(rebuilt ? notesOn(call, rebuilt) : [])],
  };
}

/** Whether a branch has all of `onto`, and no commit that has been taken off that since. */
export async function isUpToDate(git: Git, tip: string, start: BranchStart, onto: BranchStart): Promise<boolean> {
  return (await git.isAncestor(onto.base, tip)) && git.isAncestor(start.base, onto.base);
}

/** A branch that is named is followed once the job's has been rebuilt on it. A commit or a tag is not. */
async function startAt(git: Git, ref: string, { origin }: BranchStart): Promise<BranchStart> {
  const base = /^[-^]|\0/.test(ref) ? undefined : await git.commitAt(ref);
  if (!base) throw new BroodError("usage", `--onto ${ref} names no commit. Give a branch, a tag or a commit.`);
  const name = await git.run(["rev-parse", "--symbolic-full-name", ref]);
  return { origin: /^refs\/(?:heads|remotes)\/\S+$/.test(name) ? name : origin, base };
}
