import { z } from "zod";
import { type Core, type Draft, option } from "../../features/feature.js";
import { planCommand } from "../../features/permissions/index.js";
import { BroodError } from "../../lifecycle/index.js";
import { isLeft, reasonOf } from "../../records.js";
import { requireBranchName, type WorktreePlan, worktreePlanOf } from "../../worktrees/index.js";
import { defineGate } from "../gate.js";
import { askedTerms, entryOf, type LandingOptions, termsOf, updateEntry } from "../queue/entries.js";
import { prepareMend } from "../queue/mend.js";
import { waitInQueue } from "../queue/wait.js";

/** Lands the change through the merge queue, which runs the branch's check. Nobody can overrule this gate. */
export const mergeGate = defineGate({
  name: "merge",
  isAlwaysRun: true,
  options: {
    merge: option(z.boolean(), { flag: "--merge", help: "give it a worktree, and land its work when it completes" }),
    mergeCheck: option(z.string(), {
      flag: "--merge-check <command>",
      help: "a command that must pass before the branch moves",
    }),
    into: option(z.string(), { flag: "--into <branch>", help: "the branch to land on (default: the current one)" }),
  },
  hooks: (core) => ({
    plan(draft) {
      planTerms(draft);
      planCommand(core, draft, draft.request.mergeCheck);
    },
    runEnded({ child, row }) {
      const isOver = row.outcome?.state === "completed" || row.extras?.merge?.state === "merged";
      if (isOver && isMending(core, child.id)) updateEntry(core, child.id, { isMending: false });
    },
  }),
  /** A run lands its own work only if the child was started with `--merge`, or if it is mending for a merge. */
  termsOf({ core, child, run }) {
    const isToLand = !run || askedTerms(core.life.child(child)) || isMending(core, child);
    return isToLand ? JSON.stringify(termsOf(core, child)) : undefined;
  },
  tries: () => 3,
  order: prepareMend,

  async judge(attempt, change) {
    const { merge, fault } = await waitInQueue(attempt, change);
    if (merge && !isLeft(merge)) return { state: "passed" };
    if (!merge || fault === undefined) return { state: "held" };
    return { state: "failed", summary: reasonOf(merge), details: fault };
  },
});

function isMending(core: Core, child: string): boolean {
  return worktreePlanOf(core.life.child(child)) !== undefined && entryOf(core, child)?.isMending === true;
}

type MergeOptions = { merge?: boolean; mergeCheck?: string; into?: string };

function planTerms({ request, spec, cwd, settings, keep }: Draft<MergeOptions>): void {
  const { merge, into, mergeCheck } = request;
  const worktree = worktreePlanOf({ spec });
  if (!merge && (mergeCheck ?? into) !== undefined)
    throw new BroodError("usage", "--merge-check and --into say how work is merged. Give --merge too.");
  if (!merge || !worktree) return;
  const branch = into ?? worktree.beganOn;
  if (branch === undefined)
    throw new BroodError("usage", `${cwd} is on no branch. Switch to one, or give --into BRANCH.`);
  if (into !== undefined) requireBranchName(into);
  keep<LandingOptions>({ landing: { branch, named: into !== undefined, check: mergeCheck ?? settings.merge.check } });
  keep<{ worktree: WorktreePlan }>({ worktree: { follows: branch, ...worktree } });
}
