import { existsSync } from "node:fs";
import { runCommand } from "../../features/run-command.js";
import { defuse, someOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import {
  type Change,
  catchUp,
  makeWorktree,
  occupants,
  readChange,
  requireWorktree,
  sourceOf,
  updateWorktree,
  type Worktree,
  withLock,
} from "../../worktrees/index.js";
import type { Attempt } from "../gate.js";
import { settingsOf } from "../settings.js";
import { claimFiles } from "./claims.js";
import { combine } from "./combine.js";
import { entryOf, type Terms, termsOf } from "./entries.js";

/** Brings the author's worktree up to the branch, and says what it is to do there. Nothing, if it cannot mend. */
export async function prepareMend(attempt: Attempt): Promise<string | undefined> {
  const { branch } = termsOf(attempt.core, attempt.child) as Terms;
  const { merge } = entryOf(attempt.core, attempt.child) ?? {};
  if (merge?.state === "conflict") await claimFiles(attempt, merge.files);
  if (attempt.scope.signal.aborted) return undefined;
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
function layWorkOn(attempt: Attempt, onto: string): Promise<string[] | undefined> {
  const { core, child, env, run } = attempt;
  return withLock(core, requireWorktree(core, child), async (found) => {
    if (found.unlanded) await checkOut(attempt, found);
    const worktree = requireWorktree(core, child);
    const isInUse = occupants(core, worktree).some((other) => other !== run);
    if (isInUse || core.life.child(child).spec.remote || !existsSync(worktree.path)) return undefined;
    const change = await readChange(core, worktree, env);
    if (!change || change.obstacle) return undefined;
    // The attributes and the merge drivers of a checkout hold, as they do in the queue.
    const git = Git.in(sourceOf(core, worktree), env);
    const base = await git.run(["rev-parse", "--verify", onto]);
    const { tree, conflicts: fresh = [] } = await combine(git, base, change);
    const conflicts = [...new Set([...fresh, ...(await unresolved(git, worktree, change))])];
    // Where it can put no markers git takes the branch's side, and the child's would then be nowhere.
    const [merged, replaced] = await Promise.all([git.changedPaths(base, tree), git.changedPaths(change.tree, tree)]);
    const kept = fresh.filter((path) => replaced.includes(path) && !merged.includes(path));
    const laid = [
      ...(await git.edits(base, tree)).filter(({ path }) => conflicts.includes(path)),
      ...(await git.edits(base, change.tree)).filter(({ path }) => kept.includes(path)),
    ];
    const objects = Object.fromEntries(laid.map(({ path, after }) => [path, after.object]));
    const told = core.life.child(child).run + (run ? 0 : 1);
    await catchUp(core, worktree, change, { base, tree, kept, conflicts: { objects, run: told } }, env);
    return conflicts;
  });
}

/** Makes the folder of a worktree that is only a branch. A setup that fails is the author's to find and to mend. */
function checkOut(attempt: Attempt, worktree: Worktree): Promise<void> {
  const { core, env, scope } = attempt;
  const { setup: script } = settingsOf(core, worktree, env).worktree;
  const setUp = async (): Promise<void> =>
    void (script && (await runCommand(core, attempt, { script, cwd: worktree.path })));
  return makeWorktree(core, worktree, { env, signal: scope.signal, warn: () => undefined, setUp });
}

/** The files that are still in conflict, since the author never finished the turn in which it was told of them. */
export async function conflictsLeft({ core, child, env, run }: Attempt, change: Change): Promise<string[]> {
  const worktree = requireWorktree(core, child);
  const isDealtWith = worktree.conflicts?.run === run?.row.number || entryOf(core, child)?.force;
  if (worktree.conflicts && isDealtWith) updateWorktree(core, child, { conflicts: undefined });
  return isDealtWith ? [] : unresolved(Git.ofRepository(worktree.repository, env), worktree, change);
}

export async function unresolved(git: Git, { conflicts }: Worktree, { base, tree }: Change): Promise<string[]> {
  const edits = conflicts ? await git.edits(base, tree) : [];
  return edits.flatMap(({ path, after }) => (conflicts?.objects[path] === after.object ? path : []));
}
