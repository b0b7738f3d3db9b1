import { existsSync } from "node:fs";
import { defuse, type Environment, type Lifecycle, someOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { catchUp, changedPaths, requireWorktree, rereadWorktree, workIn } from "../../worktrees/index.js";
import type { Terms, Verdict } from "./candidate.js";
import { combine } from "./combine.js";

const MOST_MENDS = 2;

/** If the child is to mend what kept its work out: brings its worktree up to the branch, and gives the prompt. */
export async function prepareMend(
  life: Lifecycle,
  { merge, fault }: Verdict,
  { branch, resolve, dryRun }: Terms,
  mends: number,
  env: Environment,
): Promise<string | undefined> {
  if (!fault || !resolve || dryRun || mends >= MOST_MENDS) return undefined;
  const conflicts = await layWorkOn(life, merge.child, `refs/heads/${branch}`, env);
  if (!conflicts) return undefined;
  const resolving = [
    `These files conflict: ${defuse(someOf(conflicts, 50))}. Edit each so that it serves both sides, and leave no conflict marker.`,
    `Between the markers, the side of ${branch} comes first. A file that is binary, or that one side deleted, has no markers`,
    `and is as you left it; \`git show HEAD:PATH\` gives it as ${branch} has it.`,
  ];
  return [
    `Your work could not be merged. ${defuse(fault)}`,
    `Your worktree has been brought up to ${branch}, and your changes are on top of that, uncommitted.`,
    conflicts.length > 0 ? resolving.join(" ") : "Put that right.",
    "Keep what others have landed. You need not commit. It is merged when you end your turn, with your whole result.",
  ].join("\n\n");
}

/**
 * Lays a child's work on a later commit, in its worktree, and gives the files that conflict. Gives nothing if its files
 * are not here: the folder is gone, or the child is on a worker.
 */
export async function layWorkOn(
  life: Lifecycle,
  id: string,
  onto: string,
  env: Environment,
): Promise<string[] | undefined> {
  const child = life.child(id);
  const worktree = requireWorktree(life, child);
  const git = Git.ofRepository(worktree.repository, env);
  return exclusively(worktree.path, async () => {
    if (child.spec.remote || !existsSync(worktree.path)) return undefined;
    const work = await workIn(life, rereadWorktree(life, worktree), env);
    if (!work || work.obstacle) return undefined;
    const base = await git.run(["rev-parse", "--verify", onto]);
    const { tree, conflicts = [] } = await combine(git, base, work);
    // Where it can put no markers git takes the branch's side, and the child's would then be nowhere.
    const [merged, replaced] = await Promise.all([changedPaths(git, base, tree), changedPaths(git, work.tree, tree)]);
    const kept = conflicts.filter((path) => replaced.includes(path) && !merged.includes(path));
    await catchUp(life, rereadWorktree(life, worktree), work, { base, tree, kept }, env);
    return conflicts;
  });
}
