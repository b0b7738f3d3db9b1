// A job starts from today's commits, and not from what an earlier night has left on its branch.
import type { Call, Core } from "../../features/feature.js";
import { askedTerms, originNow, startOfOwnBranch } from "../../landing/index.js";
import { BroodError, type ChildRow, type Spec } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { worktreePlanOf } from "../../worktrees/index.js";
import { type JobRow, jobsWhere } from "../jobs.js";
import { type GivenPlan, withPlan } from "../map/row-spec.js";
import { isUpToDate } from "./rebase.js";
import { notesOn, rebuildFor, shortName } from "./request.js";

type Readied = { notes: string[]; mending: string[] };

/**
 * Readies the branch that a planned child is to land on. A `night` rebases its job's branch. A new job takes a stale
 * branch of broodkit's making only if all of that has been merged. A person's own branch stays as it is.
 */
export async function startFromToday(
  call: Call & Core,
  job: Pick<JobRow, "id"> | undefined,
  spec: Spec,
  night?: { plan?: GivenPlan; hasWork: boolean },
): Promise<Readied> {
  const untouched: Readied = { notes: [], mending: [] };
  const [worktree, terms] = [withPlan(worktreePlanOf({ spec }), night?.plan), askedTerms({ spec })];
  const isNew = !job || jobsWhere(call, { id: job.id }).length === 0;
  // With --base, the person has chosen where the tasks start.
  if (!worktree?.follows || !worktree.base || !terms || call.actor().child || !(night || isNew)) return untouched;
  if (night && !night.hasWork && terms.check === undefined) return untouched;
  const [{ branch }, { beganOn }, base] = [terms, worktree, worktree.base];
  const git = Git.ofRepository(worktree.repository, call.env ?? process.env);
  const tip = branch === beganOn && isNew ? undefined : await git.tipOf(branch);
  if (!tip) return untouched;
  const start = await startOfOwnBranch(git, branch);
  const checkout = { origin: beganOn ? `refs/heads/${beganOn}` : "HEAD", base };
  const lacking = `${branch} lacks the newest commits of ${beganOn ?? "your checkout"}`;
  const hasCheckout = await git.isAncestor(base, tip);
  if (!start)
    return hasCheckout || !night
      ? untouched
      : { mending: [], notes: [`${lacking}, and is your own branch, so the tasks build on it as it is.`] };

  const onto = isNew ? checkout : ((await originNow(git, start)) ?? checkout);
  if (onto === checkout ? hasCheckout : await isUpToDate(git, tip, start, onto)) return untouched;
  // No child is stored yet. Its bounds are all that the check needs of one.
  const author = { id: "trial", spec } as ChildRow;
  const rebuilt = await rebuildFor(call, { author, worktree, terms, onto, mustBeMerged: isNew });
  if (!rebuilt) {
    const waysOut = `Merge it, rebase it with \`brood rebase --job NAME\`, delete it with \`git branch -D ${branch}\`, or give --into another branch.`;
    throw new BroodError(
      "refused",
      `${lacking}, and has earlier work that is not merged. ${waysOut} Nothing was started.`,
    );
  }
  return {
    mending: rebuilt.mending,
    notes: [`${branch} is brought up to ${shortName(onto.origin)}.`, ...notesOn(call, rebuilt)],
  };
}
