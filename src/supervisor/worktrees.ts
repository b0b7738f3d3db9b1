// The methods on what children have left behind.
import { BroodError } from "../failures/errors.js";
import type { ChildRow } from "../lifecycle/store.js";
import { type Pruned, prune } from "../patterns/prune.js";
import { type Diff, diff } from "../patterns/worktree/diff.js";
import { type Merge, merge } from "../patterns/worktree/merge.js";
import { type Worktree, worktreeAround, worktreeOf } from "../patterns/worktree/worktree.js";
import type { Call } from "./caller.js";
import { find, requireDescendant } from "./find.js";
import type { Parsed } from "./requests.js";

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
