import { z } from "zod";
import { name } from "../../config/values.js";
import { id } from "../../features/feature.js";
import { requireCommand } from "../../features/permissions/index.js";
import { adoptMovedJobs, callersProject, childrenOf, findJob, trackTask } from "../../jobs/index.js";
import {
  isDropped,
  landedChange,
  mergeChildren,
  mergeInput,
  mergeQueue,
  secretsInChange,
  termsIfMerged,
} from "../../landing/index.js";
import type { Merge } from "../../records.js";
import { Git } from "../../system/git.js";
import { redact } from "../../system/secrets.js";
import {
  type Change,
  changeIn,
  type Diff,
  diff as diffOf,
  relocate,
  requireWorktree,
  updateWorktree,
} from "../../worktrees/index.js";
import { method, type OwnCall } from "../call.js";

/** Gives a record for each child, in order. The merges go on if the caller leaves. */
export const merge = method({
  input: mergeInput.extend({
    ids: z.array(id).default([]),
    job: name.optional(),
    /** Where to look for the job first, if not where the caller is. */
    cwd: z.string().optional(),
  }),
  access: { only: "descendants", act: "merge" },
  route: "act",
  async handle(call, { ids, job, cwd, ...request }): Promise<Merge[]> {
    if (request.check) await requireCommand(call, request.check);
    if (job !== undefined) await adoptMovedJobs(call, callersProject(call, cwd));
    // Nothing is merged unless each child that is named has a worktree of its own.
    const named = new Set(ids.map((each) => requireWorktree(call, call.find(each).id).owner));
    const ofJob = job === undefined ? [] : childrenOf(call, findJob(call, job, cwd)).map((child) => child.id);
    const children = [...new Set([...named, ...ofJob.filter((child) => !isDropped(call, child))])];
    const merges = await mergeChildren(call, children, named, request);
    for (const child of request.dryRun ? [] : children) trackTask(call, child);
    return Promise.all(merges);
  },
});

/** With `after`, it answers only once something has changed since that revision. */
export const mergeProgress = method({
  input: z.strictObject({ after: z.number().optional() }),
  access: "tree",
  async handle(call, { after }) {
    const { changes } = call.life;
    await changes.until("tree", () => changes.revision !== after || undefined, call.signal);
    return { lines: mergeQueue(call).progress, revision: changes.revision };
  },
});

const diffInput = z.strictObject({ id, stat: z.boolean().optional() });

export const diff = method({
  input: diffInput,
  access: "tree",
  handle: async (call, request): Promise<Diff> => (await readWork(call, request)).diff,
});

/**
 * A child's diff, with all that a merge of it would be about: the `tree` of work that has yet to land, and the `tip` of
 * its branch. With `landed`, it is the diff of what has landed, even if there is more.
 */
export const preview = method({
  input: diffInput.extend({ landed: z.boolean().optional() }),
  access: { only: "person", act: "previews a merge" },
  route: "read",
  async handle(call, request): Promise<Diff & Partial<Record<"tree" | "branch" | "check" | "tip", string>>> {
    const { diff, tree } = await readWork(call, request, request.landed);
    const { branch, check } = (await termsIfMerged(call, diff.child)) ?? {};
    const git = Git.ofRepository(requireWorktree(call, diff.child).repository, call.env ?? process.env);
    return { ...diff, tree, branch, check, tip: branch && tree && !request.stat ? await git.tipOf(branch) : undefined };
  },
});

async function readWork(
  call: OwnCall,
  request: z.output<typeof diffInput>,
  onlyLanded = false,
): Promise<{ diff: Diff; tree?: string }> {
  const { cwd, env = process.env } = call;
  const worktree = await relocate(call, requireWorktree(call, call.find(request.id).id), cwd, env);
  const clear = async (patch: string, change: Change): Promise<string> =>
    redact(
      patch,
      (await secretsInChange(call, worktree, change, env)).flatMap(({ secrets }) => secrets),
    );
  const unlanded = onlyLanded ? undefined : await changeIn(call, worktree, env);
  const change = unlanded ?? (await landedChange(call, worktree, env));
  return { diff: await diffOf(call, worktree, change, env, request.stat ? undefined : clear), tree: unlanded?.tree };
}

/** Says that these children's work is not wanted in their parent's. It stays in their worktrees. */
export const setAside = method({
  input: z.strictObject({ ids: z.array(id) }),
  access: { only: "descendants", act: "set aside the work of" },
  handle(call, { ids }): void {
    for (const child of ids.map((each) => call.find(each))) updateWorktree(call, child.id, { isSetAside: true });
  },
});
