import { type Draft, optionsOf } from "../../features/feature.js";
import { BroodError } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { requireBranchName, type WorktreeOptions } from "../../worktrees/index.js";
import type { MergeOptions } from "./candidate.js";

/** Notes the branch that a child with a worktree begins on, and with `--merge` the terms on which its work lands. */
export function planMerge({
  request,
  spec,
  cwd,
  env,
  settings,
  keep,
}: Draft<{ merge?: boolean; mergeCheck?: string; into?: string }>): void {
  const { worktree } = optionsOf<WorktreeOptions>({ spec });
  if (!worktree) return;
  const beganOn = Git.in(cwd, env).glance(["branch", "--show-current"]).stdout.trim() || undefined;
  keep<MergeOptions>({ beganOn, mergeTerms: undefined });
  if (!request.merge) return;
  const { into, mergeCheck: check = settings.merge.check } = request;
  const branch = into ?? beganOn;
  if (branch === undefined)
    throw new BroodError("usage", `${cwd} is on no branch. Switch to one, or give --into BRANCH.`);
  if (into !== undefined) requireBranchName(into, env);
  const mergeTerms = { branch, named: into !== undefined, check: check?.trim() ? check : undefined, resolve: true };
  keep<MergeOptions & WorktreeOptions>({ mergeTerms, worktree: { follows: branch, ...worktree } });
}
