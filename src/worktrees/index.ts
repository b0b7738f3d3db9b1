import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { isGivenSlashCommand } from "../features/children.js";
import { type Call, type Core, defineFeature, id, method, option, text } from "../features/feature.js";
import { BroodError, type ChildRow, type Lifecycle } from "../lifecycle/index.js";
import { requireFreeBranches } from "./branch-names.js";
import { briefing } from "./briefing.js";
import { diff } from "./diff.js";
import { worktreeHooks } from "./enter.js";
import { originOf, startFromBase } from "./origin.js";
import { isInRepository, leftBehind, placeOfParent, planWorktree } from "./plan.js";
import { relocate } from "./relocate.js";
import { removeLeftScratch, SCRATCH_WORKTREES } from "./scratch.js";
import { originalOf, type Worktree, worktreeAround, worktreeOf } from "./worktree.js";

export { onBranch, requireFreeBranches } from "./branch-names.js";
export { catchUp } from "./catch-up.js";
export { holdsOnly, type Work, workIn } from "./changes.js";
export { removeWorktree } from "./checkout.js";
export type { Diff } from "./diff.js";
export { readIfFile } from "./git-files.js";
export { startFrom, startFromWorkIn } from "./origin.js";
export { isInRepository, requireBranchName } from "./plan.js";
export { relocate } from "./relocate.js";
export { removeIfUnchanged, removeSpent } from "./removal.js";
export { withScratchWorktree } from "./scratch.js";
export { snapshot } from "./snapshot.js";
export { changedPaths, indexOf, uncommitted } from "./status.js";
export * from "./worktree.js";

/** Gives a child a git worktree and a branch of its own. A remote child has one too, which receives its changes. */
export const worktrees = defineFeature({
  options: {
    worktree: option(z.boolean(), { flag: "--worktree", help: "give it a git worktree and a branch of its own" }),
    base: option(text, { flag: "--base <ref|id>", help: "give it a worktree from that commit, or that child's work" }),
    branch: option(text, { flag: "--branch <name>", help: "give it a worktree, on a new branch of that name" }),
  },
  migrations: { 2: SCRATCH_WORKTREES },
  hooks: (core) => ({
    opening: () => removeLeftScratch(core),
    ...worktreeHooks(core),
    async beforePlan(call, request, notes) {
      const { cwd, env = {} } = call;
      const place = placeOfParent(core.life, call, request);
      if (place && existsSync(place)) request.cwd = place;
      if (request.isolation ?? request.remote ?? request.base ?? request.branch) request.worktree = true;
      if (request.base !== undefined) await startFromBase(core.life, call, request, request.base);
      else if (request.worktree) notes.push(...(await leftBehind(resolve(cwd, request.cwd ?? "."), env)));
    },
    plan({ call, request, agent, remote, cwd, env, spec, notes, keep }) {
      const origin = originOf(request);
      const wanted =
        (!remote && (request.worktree || origin)) || ((remote || agent.isolated) && isInRepository(cwd, env));
      if (wanted && !request.worktree && !origin)
        notes.push(`${agent.name} works in a worktree, made from the last commit.`);
      // A start that is given holds, however far the branch that it lands on moves meanwhile.
      const given = { branch: request.branch, ...(origin && { ...origin, follows: undefined }) };
      keep({ worktree: wanted ? { ...planWorktree(core.home, cwd, env), ...given } : undefined });
      // The parent's worktree is not there now, and is made again for this child.
      if (!wanted) spec.cwd = placeOfParent(core.life, call, request) ?? spec.cwd;
    },
    place({ life, env }, { child }, request) {
      // In a job, its key may find the child that has the branch.
      if (!("job" in request && request.job)) requireFreeBranches(life, [child.spec], env);
      return undefined;
    },
    configureSession({ child }, terms) {
      terms.worktree = worktreeOf(child);
      const around = worktreeAround(core.life, child.spec.cwd);
      // A worker has paths of its own.
      if (!around || child.spec.remote || isGivenSlashCommand(child)) return;
      terms.instructions.push(briefing(around, originalOf(core.life, around.path)));
    },
    describe(child) {
      const own = worktreeOf(child);
      return own?.stage === "ready" ? { worktree: { path: own.path, branch: own.branch } } : undefined;
    },
    originalDirectory: (directory) => originalOf(core.life, directory),
  }),
  methods: {
    diff: method({
      input: z.strictObject({ id, stat: z.boolean().optional() }),
      access: "tree",
      route: "read",
      handle: async (call, request) =>
        diff(call.life, await findWorktree(call, request.id), call.env ?? process.env, request.stat ?? false),
    }),
  },
});

/** A child's own worktree, linked again to its repository if that has moved to where the caller is. */
export function findWorktree({ life, find, cwd, env = process.env }: Call & Core, child: string): Promise<Worktree> {
  return relocate(life, requireWorktree(life, find(child)), cwd, env);
}

export function requireWorktree(life: Lifecycle, child: ChildRow): Worktree {
  const worktree = worktreeOf(child);
  if (worktree) return worktree;
  if (child.damaged) {
    const advice = `If it has work, that is in worktrees/${child.id} of the home, or on the branch brood/${child.id}.`;
    throw new BroodError("refused", `The record of ${child.id} is damaged. ${advice} Take it with git.`);
  }
  const owner = worktreeAround(life, child.spec.cwd)?.owner;
  const where = owner ? `that of ${owner}` : `${child.spec.cwd} itself. Start a child with --worktree to give it one`;
  throw new BroodError("usage", `${child.name ?? child.id} has no worktree of its own: it works in ${where}.`);
}
