import { Git } from "../../agents/process/git.js";
import { exclusively } from "../../agents/process/mutex.js";
import { defuse, type Environment, type Lifecycle, someOf } from "../../lifecycle/index.js";
import { catchUp, requireWorktree, reread, workIn } from "../worktrees/index.js";
import type { Terms, Verdict } from "./candidate.js";
import { combine } from "./combine.js";

const MOST_MENDS = 2;

/**
 * If the child is to mend what kept its work out: brings its worktree up to the branch, and gives the prompt. A remote
 * child is not asked, since its own files are on the worker.
 */
export async function prepareMend(
  life: Lifecycle,
  { merge, fault }: Verdict,
  { branch, resolve, dryRun }: Terms,
  mends: number,
  env: Environment,
): Promise<string | undefined> {
  const child = life.child(merge.child);
  if (!fault || !resolve || dryRun || mends >= MOST_MENDS || child.spec.remote) return undefined;
  const worktree = requireWorktree(life, child);
  const git = Git.ofRepository(worktree.repository, env);
  return exclusively(worktree.path, async () => {
    const work = await workIn(life, reread(life, worktree), env);
    if (!work) return undefined;
    const tip = await git.run(["rev-parse", "--verify", `refs/heads/${branch}`]);
    const [{ tree, conflicts }, before] = await Promise.all([
      combine(git, tip, work),
      git.scratchCommit(work.tree, work.head),
    ]);
    await catchUp(life, reread(life, worktree), work, { base: tip, tree }, env);
    const resolving = conflicts && [
      `These files conflict: ${defuse(someOf(conflicts, 50))}. Edit each so that it serves both sides, and leave no conflict marker.`,
      `Between the markers, the side of ${branch} comes first. A file that is binary, or that one side deleted, has no markers;`,
      `\`git show ${before}:PATH\` gives it as you had it.`,
    ];
    return [
      `Your work could not be merged. ${defuse(fault)}`,
      `Your worktree has been brought up to ${branch}, and your changes are on top of that, uncommitted.`,
      resolving?.join(" ") ?? "Put that right.",
      "Keep what others have landed. You need not commit. It is merged when you end your turn, with your whole result.",
    ].join("\n\n");
  });
}
