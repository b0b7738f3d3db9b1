// The methods on what children have left behind.
import { BroodError } from "../../lifecycle/failures/errors.js";
import type { ChildRow } from "../../lifecycle/store.js";
import { find, requireDescendant } from "../../supervisor/access.js";
import type { Call } from "../../supervisor/caller.js";
import type { Parsed } from "../../supervisor/requests.js";
import { type Pruned, prune } from "../prune/index.js";
import { type Diff, diff } from "../worktrees/diff.js";
import { type Worktree, worktreeAround, worktreeOf } from "../worktrees/worktree.js";
import { type Merge, merge } from "./merge.js";

export async function diffChild(call: Call, { id, stat = false }: Parsed["diff"]): Promise<Diff> {
  const by = call.caller.actor();
  return diff(call.life, requireWorktree(call, find(call.life, id, by)), by.env ?? process.env, stat);
}

export async function listMergeable(call: Call, { ids }: Parsed["mergeable"]): Promise<string[]> {
  return [...new Set(ids.map((id) => mergeable(call, id).owner))];
}

export function mergeChild(call: Call, { id }: Parsed["merge"]): Promise<Merge> {
  return merge(call.life, mergeable(call, id), call.caller.who.env ?? process.env);
}

export function pruneTrees({ life, caller }: Call, { olderThan, discard = [] }: Parsed["prune"]): Promise<Pruned[]> {
  const by = caller.actor();
  return prune(life, { olderThan, discard: discard.map((id) => find(life, id, by).id), env: by.env ?? process.env });
}

function mergeable(call: Call, reference: string): Worktree {
  const by = call.caller.actor();
  const child = find(call.life, reference, by);
  requireDescendant(child, by, "merge");
  return requireWorktree(call, child);
}

function requireWorktree({ life }: Call, child: ChildRow): Worktree {
  const worktree = worktreeOf(child);
  if (worktree) return worktree;
  const owner = worktreeAround(life, child.spec.cwd)?.owner;
  const where = owner ? `that of ${owner}` : `${child.spec.cwd} itself. Start a child with --worktree to give it one`;
  throw new BroodError("usage", `${child.name ?? child.id} has no worktree of its own: it works in ${where}.`);
}
