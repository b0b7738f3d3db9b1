import { z } from "zod";
import { type Core, type Draft, option } from "../../features/feature.js";
import { planCommand } from "../../features/permissions/index.js";
import { BroodError, type Run } from "../../lifecycle/index.js";
import { isLeft, reasonOf } from "../../records.js";
import { requireBranchName, type WorktreePlan, worktreeOf, worktreePlanOf } from "../../worktrees/index.js";
import { checkTerms } from "../checks/folder.js";
import { type Attempt, defineGate, passed } from "../gate.js";
import { expectCheck } from "../queue/check.js";
import { dropClaim, waitForMends } from "../queue/claims.js";
import {
  askedTerms,
  entryOf,
  isDropped,
  type LandingOptions,
  queuedChange,
  type Terms,
  termsOf,
  updateEntry,
} from "../queue/entries.js";
import { prepareMend } from "../queue/mend.js";
import { watchBranch } from "../queue/reclaim.js";
import { waitInQueue } from "../queue/wait.js";
import { objectionsInARow } from "../verdicts.js";

/** Lands the change through the merge queue, which runs the branch's check. Nobody can overrule this gate. */
export const mergeGate = defineGate({
  name: "merge",
  isAlwaysRun: true,
  isForLanding: true,
  options: {
    merge: option(z.boolean(), { flag: "--merge", help: "give it a worktree, and land its work when it completes" }),
    mergeCheck: option(z.string(), {
      flag: "--merge-check <command>",
      help: "a command that must pass before the branch moves",
    }),
    into: option(z.string(), { flag: "--into <branch>", help: "the branch to land on (default: the current one)" }),
  },
  hooks: (core) => ({
    async plan(draft) {
      await planTerms(core, draft);
      planCommand(core, draft, draft.request.mergeCheck);
    },
    async beforeSession(run) {
      if (isToLand({ core, child: run.child.id, run })) await watchBranch(core, run);
    },
    turnStarted(run) {
      if (isToLand({ core, child: run.child.id, run })) expectCheck(core, run);
    },
    runEnded({ child, row }) {
      dropClaim(core, child.id);
      const isOver = row.outcome?.state === "completed" || row.extras?.merge?.state === "merged";
      if (isOver && isMending(core, child.id)) updateEntry(core, child.id, { isMending: false });
    },
  }),
  termsOf: (attempt) => JSON.stringify(landingTerms(attempt)),
  tries: () => 3,
  order: prepareMend,

  async judge(attempt, change) {
    const { core, child, run } = attempt;
    if (run) await stepAside(core, run);
    if (run && change && !queuedChange(core, child)) await waitForMends(attempt, change);
    const { merge, fault, flake } = await waitInQueue(attempt, change);
    if (merge && !isLeft(merge)) return passed(flake);
    if (!merge || fault === undefined) return { state: "held" };
    const isNewConflict = merge.state === "conflict" && !worktreeOf(core, child)?.conflicts;
    const isFree = run && isNewConflict && objectionsInARow(core, child, "merge", run.row.number) > 0;
    return { state: "failed", summary: reasonOf(merge), details: fault, isFree };
  },
});

/** Ends the agent's process, and frees its slot. With only one slot the run keeps that, so the next starts from its work. */
async function stepAside({ life }: Core, run: Run): Promise<void> {
  if (life.child(run.child.id).spec.remote) return;
  if ((run.slot.share ?? run.slot.limit) > 1) life.slots.stepAside(run.slot);
  await run.sessionScope?.release();
}

/** A run lands its own work only if the child was started with `--merge` and not dropped, or if it is mending for a merge. */
export function isToLand({ core, child, run }: Pick<Attempt, "core" | "child" | "run">): boolean {
  return (
    !run || (askedTerms(core.life.child(child)) !== undefined && !isDropped(core, child)) || isMending(core, child)
  );
}

/** The terms of an attempt whose work is to land. */
export function landingTerms({ core, child, terms }: Attempt): Terms {
  return terms ?? (termsOf(core, child) as Terms);
}

function isMending(core: Core, child: string): boolean {
  return worktreePlanOf(core.life.child(child)) !== undefined && entryOf(core, child)?.isMending === true;
}

type MergeOptions = { merge?: boolean; mergeCheck?: string; into?: string };

async function planTerms(
  core: Core,
  { call, request, spec, cwd, env, settings, keep }: Draft<MergeOptions>,
): Promise<void> {
  const { merge, into, mergeCheck } = request;
  const worktree = worktreePlanOf({ spec });
  if (!merge && (mergeCheck ?? into) !== undefined)
    throw new BroodError("usage", "--merge-check and --into say how work is merged. Give --merge too.");
  if (!merge || !worktree) return;
  const branch = into ?? worktree.beganOn;
  if (branch === undefined)
    throw new BroodError("usage", `${cwd} is on no branch. Switch to one, or give --into BRANCH.`);
  if (into !== undefined) requireBranchName(into);
  const check = await checkTerms(core, worktree, env, settings, mergeCheck, call.cwd);
  keep<LandingOptions>({ landing: { branch, named: into !== undefined, ...check } });
  keep<{ worktree: WorktreePlan }>({ worktree: { follows: branch, ...worktree } });
}
