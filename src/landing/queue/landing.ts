import { existsSync } from "node:fs";
import { z } from "zod";
import { lastRun } from "../../features/children.js";
import { type Core, changeOptions, optionsOf } from "../../features/feature.js";
import { type ChildRow, type Environment, type Lifecycle, type Merge, messageOf } from "../../lifecycle/index.js";
import { exclusively } from "../../system/mutex.js";
import {
  holdsOnly,
  occupants,
  removeSpent,
  requireWorktree,
  updateWorktree,
  type Work,
  workIn,
  worktreeOf,
} from "../../worktrees/index.js";
import type { Candidate, MergeOptions } from "./candidate.js";
import { type Move, settleMove } from "./move.js";
import { inParallel } from "./parallel.js";
import { headingOf, recordMerge } from "./verdict.js";

/** A child's commit in a chain. */
export interface Link {
  candidate: Candidate;
  work: Work;
  commit: string;
  files: string[];
}

/** A child's part in a move. It is stored before the checkout is touched, and until all that follows is done. */
interface Landing {
  move: Move;
  work: Work;
  /** Its record, if the branch moves. */
  merge: Merge;
  fromRun: boolean;
}

const commit = z.string().regex(/^[\da-f]{40,}$/);
const LANDING = z.object({
  move: z.object({ top: z.string(), branch: z.string(), from: commit, to: commit }),
  work: z.object({ head: commit, tree: commit }),
  merge: z.object({ child: z.string() }),
});

export const LANDINGS = "CREATE TABLE landings (child TEXT PRIMARY KEY, top TEXT NOT NULL, body TEXT NOT NULL)";

export function beginLanding({ life, database }: Core, move: Move, link: Link): Landing {
  const landing = { move, work: link.work, merge: mergedRecord(life, link), fromRun: link.candidate.fromRun };
  database.write("REPLACE INTO landings VALUES (?, ?, ?)", link.candidate.child, move.top, JSON.stringify(landing));
  return landing;
}

/** All that follows a move, or its failure. `told` hears each final record, in the step that stores it. */
export function finishLandings(
  { life, database }: Core,
  landings: Landing[],
  hasMoved: boolean,
  env: Environment,
  told?: (merge: Merge) => void,
): Promise<void> {
  return inParallel(landings, async ({ merge, work, fromRun }) => {
    const worktree = hasMoved ? worktreeOf(life.store.child(merge.child)) : undefined;
    const final =
      worktree && !fromRun
        ? await exclusively(worktree.path, () => removeMergedWorktree(life, merge, work, env))
        : merge;
    database.write("DELETE FROM landings WHERE child = ?", merge.child);
    if (!worktree) return;
    if (fromRun) noteLanded(life, life.child(merge.child), work);
    database.write("DELETE FROM merge_requests WHERE child = ?", merge.child);
    recordMerge(life, final);
    told?.(final);
  });
}

/** Settles the moves in a checkout that a crash cut short: all, or those of the branch whose line this is. */
export async function settleLandings(core: Core, top: string, env: Environment, branch?: string): Promise<void> {
  const stored = core.database
    .bodies<Landing>("landings WHERE top = ?", top)
    .filter((one) => LANDING.safeParse(one).success);
  const landings = stored.filter(({ move }) => branch === undefined || move.branch === branch);
  for (const to of new Set(landings.map(({ move }) => move.to))) {
    const together = landings.filter(({ move }) => move.to === to);
    const { move } = together[0] as Landing;
    const hasMoved = existsSync(top) && (await exclusively(checkoutLock(top), () => settleMove(move, env)));
    await finishLandings(core, together, hasMoved, env);
  }
}

/**
 * Removes a worktree whose work is on the branch, unless someone has written there since or is at work there. Gives
 * the final record. The caller holds the worktree's lock.
 */
export async function removeMergedWorktree(
  life: Lifecycle,
  merge: Merge,
  work: Work | undefined,
  env: Environment,
): Promise<Merge> {
  const worktree = requireWorktree(life, life.child(merge.child));
  const warnings = [...(merge.warnings ?? [])];
  try {
    const isAsRead = work !== undefined && holdsOnly(worktree, work);
    const left = isAsRead ? work : work && (await workIn(life, worktree, env));
    const isInUse = occupants(life, worktree).some(({ row }) => !row.outcome);
    if (isInUse || (work && left && (left.tree !== work.tree || left.obstacle))) {
      warnings.push(`Its worktree has changed since, and stays in ${worktree.path}.`);
    } else if (worktree.stage) {
      const removal = await removeSpent(life, worktree, env, (left ?? work)?.head, merge.state === "merged", !isAsRead);
      warnings.push(...removal.warnings);
      if (!removal.kept && merge.branch) changeOptions<MergeOptions>(life, merge.child, { beganOn: merge.branch });
      if (!removal.kept) await updateWorktree(life, worktree, { base: undefined, start: undefined });
    }
  } catch (error) {
    warnings.push(`Its worktree could not be removed: ${messageOf(error)}`);
  }
  return { ...merge, ...(warnings[0] && { warnings }) };
}

export function mergedRecord(life: Lifecycle, { candidate, commit, files }: Link): Merge {
  const { child: id, terms, fromRun } = candidate;
  const child = life.child(id);
  const { beganOn = terms.branch } = optionsOf<MergeOptions>(child);
  const outcome = life.store.run(id, child.run)?.outcome;
  const cause = outcome?.state === "failed" && outcome.error.kind === "check" ? ": its check failed" : "";
  const warnings = [
    ...(fromRun || child.state === "completed" ? [] : [`Its last run did not complete${cause}.`]),
    ...(terms.named || beganOn === terms.branch
      ? []
      : [`It began on ${beganOn}, and was merged into ${terms.branch}.`]),
  ];
  return { ...headingOf(life, id, terms), state: "merged", commit, files, ...(warnings[0] && { warnings }) };
}

/** Why its work cannot be taken now, if that is gone or someone is at work in its worktree. */
export function whyUnavailable(
  life: Lifecycle,
  { child, fromRun, work }: Pick<Candidate, "child" | "fromRun" | "work">,
): string | undefined {
  if (fromRun && life.live.get(child)?.row.outcome) return "its run was stopped before its work landed";
  const worktree = worktreeOf(life.store.child(child));
  if (!worktree || (work && !worktree.stage)) return "its work was discarded";
  const ids = occupants(life, worktree).map((run) => run.child.id);
  const live = ids.find((id) => !fromRun || id !== child);
  if (!live) return undefined;
  return `${live === child ? "it is still live" : `${live} is still live in its worktree`}; wait for it, or cancel it`;
}

/** The name of a checkout's lock, for `exclusively`. It is not its path, which names the lock of a worktree. */
export function checkoutLock(top: string): string {
  return `${top}/.git/index`;
}

/** After a crash, the run has not been taken up yet. */
function noteLanded(life: Lifecycle, child: ChildRow, landed: Work): void {
  const row = lastRun(life, child);
  if (!row?.merging) return;
  life.store.saveRun(
    Object.assign(row, { merging: { ...row.merging, queued: false, judged: row.generation, landed } }),
  );
}
