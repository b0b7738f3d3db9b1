import { resolve } from "node:path";
import { z } from "zod";
import { BroodError, type ChildRow, type Lifecycle } from "../../lifecycle/index.js";
import { defineFeature, id, method, option } from "../feature.js";
import { diff } from "./diff.js";
import { worktreeHooks } from "./hooks.js";
import { isInRepository, leftBehind, planWorktree } from "./plan.js";
import { originalOf, type Worktree, worktreeAround, worktreeOf } from "./worktree.js";

export { changedPaths, uncommitted, type Work, workIn } from "./changes.js";
export { remove } from "./checkout.js";
export type { Diff } from "./diff.js";
export * from "./worktree.js";

/** Gives a child a git worktree and a branch of its own. A remote child has one too, which receives its changes. */
export const worktrees = defineFeature({
  options: {
    worktree: option(z.boolean(), { flag: "--worktree", help: "give it a git worktree and a branch of its own" }),
  },
  hooks: (core) => ({
    ...worktreeHooks(core),
    async beforePlan({ cwd, env = {} }, request, notes) {
      if (request.isolation ?? request.remote) request.worktree = true;
      if (request.worktree) notes.push(...(await leftBehind(resolve(cwd, request.cwd ?? "."), env)));
    },
    plan({ request, remote, cwd, env, keep }) {
      const wanted = remote ? isInRepository(cwd, env) : request.worktree;
      keep({ worktree: wanted ? planWorktree(core.home, cwd, env) : undefined });
    },
    configureSession({ child }, terms) {
      terms.worktree = worktreeOf(child);
    },
    originalDirectory: (directory) => originalOf(core.life, directory),
  }),
  methods: {
    diff: method({
      input: z.strictObject({ id, stat: z.boolean().optional() }),
      access: "tree",
      handle: ({ life, find, env = process.env }, request) =>
        diff(life, requireWorktree(life, find(request.id)), env, request.stat ?? false),
    }),
  },
});

export function requireWorktree(life: Lifecycle, child: ChildRow): Worktree {
  const worktree = worktreeOf(child);
  if (worktree) return worktree;
  const owner = worktreeAround(life, child.spec.cwd)?.owner;
  const where = owner ? `that of ${owner}` : `${child.spec.cwd} itself. Start a child with --worktree to give it one`;
  throw new BroodError("usage", `${child.name ?? child.id} has no worktree of its own: it works in ${where}.`);
}
