import { Git } from "../../agents/process/git.js";
import { exclusively } from "../../agents/process/mutex.js";
import { type ChildRow, type Environment, type Lifecycle, type Merge, messageOf } from "../../lifecycle/index.js";
import { type Core, optionsOf } from "../feature.js";
import { occupants, reread, sourceOf, type Work, type Worktree, workIn } from "../worktrees/index.js";
import { buildCommit } from "./build.js";
import { beginLanding, endLanding, type MergeOptions, retire, settleLandings, turnOf } from "./landing.js";
import { currentBranch, moveBranch } from "./move.js";

/** Commits a child's work in the checkout that its worktree was made from, and removes the worktree. */
export async function mergeWork(core: Core, worktree: Worktree, env: Environment): Promise<Merge> {
  const { life } = core;
  const child = life.child(worktree.owner);
  const heading: Pick<Merge, "child" | "name" | "branch"> = {
    child: child.id,
    ...(child.name && { name: child.name }),
  };

  async function mergeAndRemove(): Promise<Merge> {
    // A run that starts after this check waits its turn, and then makes the worktree anew.
    refuseIfOccupied(life, worktree);
    const now = reread(life, worktree);
    const top = sourceOf(life, now);
    const work = await workIn(life, now, env);
    const merge: Merge = work
      ? await exclusively(turnOf(top), () => land(top, work))
      : { ...heading, state: "unchanged" };
    const isSpent = now.stage && (merge.state === "merged" || merge.state === "unchanged");
    const final = isSpent ? await retire(life, now, env, merge, work) : merge;
    endLanding(core, child.id);
    return final;
  }

  /** If the user commits meanwhile, the work is built again on that. */
  async function land(top: string, work: Work): Promise<Merge> {
    const git = Git.in(top, env);
    const branch = await currentBranch(git);
    if (!branch)
      throw new Error(`${top} is on no branch, so the work could be lost; finish the rebase, or switch to one`);
    heading.branch = branch;
    if (work.obstacle) throw new Error(work.obstacle);
    const from = await git.commitAt(`refs/heads/${branch}`);
    if (!from) throw new Error(`${branch} has no commit yet; make one, or switch to another branch`);
    const built = await buildCommit(git, from, child, work);
    if (built.state !== "built") return { ...heading, ...built };

    const warnings = warningsFor(life, child, branch);
    const merge: Merge = { ...heading, ...built, state: "merged", ...(warnings[0] && { warnings }) };
    const move = { top, branch, from, to: built.commit };
    await beginLanding(core, { move, work, merge });
    const moved = await moveBranch(move, env);
    if (moved.state === "conflict") return { ...heading, ...moved };
    return moved.state === "moved" ? merge : land(top, work);
  }

  try {
    refuseIfOccupied(life, worktree);
    await settleLandings(core, sourceOf(life, worktree), env);
    return await exclusively(worktree.path, mergeAndRemove);
  } catch (error) {
    return { ...heading, state: "refused", reason: messageOf(error) };
  }
}

function refuseIfOccupied(life: Lifecycle, worktree: Worktree): void {
  const live = occupants(life, worktree)[0]?.child.id;
  if (!live) return;
  const who = live === worktree.owner ? "it is still live" : `${live} is still live in its worktree`;
  throw new Error(`${who}; wait for it, or cancel it`);
}

function warningsFor(life: Lifecycle, child: ChildRow, branch: string): string[] {
  const { beganOn = branch } = optionsOf<MergeOptions>(child);
  const outcome = life.store.run(child.id, child.run)?.outcome;
  const cause = outcome?.state === "failed" && outcome.error.kind === "check" ? ": its check failed" : "";
  return [
    ...(child.state === "completed" ? [] : [`Its last run did not complete${cause}.`]),
    ...(beganOn === branch ? [] : [`It began on ${beganOn}, and was merged into ${branch}.`]),
  ];
}
