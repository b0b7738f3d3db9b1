import { existsSync } from "node:fs";
import { defuse, someOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { catchUp, occupants, readChange, requireWorktree, withLock } from "../../worktrees/index.js";
import type { Attempt } from "../gate.js";
import { combine } from "./combine.js";
import { type Terms, termsOf } from "./entries.js";

/** Brings the author's worktree up to the branch, and says what it is to do there. Nothing, if it cannot mend. */
export async function prepareMend(attempt: Attempt): Promise<string | undefined> {
  const { branch } = termsOf(attempt.core, attempt.child) as Terms;
  const conflicts = await layWorkOn(attempt, `refs/heads/${branch}`);
  if (!conflicts) return undefined;
  const resolving = [
    `These files conflict: ${defuse(someOf(conflicts, 50))}. Edit each so that it serves both sides, and leave no conflict marker.`,
    `Between the markers, the side of ${branch} comes first. A file that is binary, or that one side deleted, has no markers`,
    `and is as you left it; \`git show HEAD:PATH\` gives it as ${branch} has it.`,
  ];
  return [
    `Your work could not be merged. Your worktree has been brought up to ${branch}, and your changes are on top of that, uncommitted.`,
    conflicts.length > 0 ? resolving.join(" ") : "Put that right.",
    "Keep what others have landed. You need not commit. Your work is judged and merged again when you end your turn.",
  ].join("\n\n");
}

/**
 * Lays a child's work on a later commit, in its worktree, and gives the files that conflict. Gives nothing if the
 * folder is gone, if the child's files are on a worker, or if another child is at work there.
 */
function layWorkOn({ core, child, env, run }: Attempt, onto: string): Promise<string[] | undefined> {
  return withLock(core, requireWorktree(core, child), async (worktree) => {
    const isInUse = occupants(core, worktree).some((other) => other !== run);
    if (isInUse || core.life.child(child).spec.remote || !existsSync(worktree.path)) return undefined;
    const change = await readChange(core, worktree, env);
    if (!change || change.obstacle) return undefined;
    const git = Git.ofRepository(worktree.repository, env);
    const base = await git.run(["rev-parse", "--verify", onto]);
    const { tree, conflicts = [] } = await combine(git, base, change);
    // Where it can put no markers git takes the branch's side, and the child's would then be nowhere.
    const [merged, replaced] = await Promise.all([git.changedPaths(base, tree), git.changedPaths(change.tree, tree)]);
    const kept = conflicts.filter((path) => replaced.includes(path) && !merged.includes(path));
    await catchUp(core, worktree, change, { base, tree, kept }, env);
    return conflicts;
  });
}
