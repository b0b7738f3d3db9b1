import type { ChildRow, Environment } from "../../lifecycle/index.js";
import type { Flake, MergeResult } from "../../records.js";
import type { Change, Worktree } from "../../worktrees/index.js";
import type { Terms } from "./entries.js";

/** A change in a batch. */
export interface Candidate {
  /** The child and its worktree as they were when the batch began. Either may be pruned while a check runs. */
  author: ChildRow;
  worktree: Worktree;
  terms: Terms;
  change: Change;
  env: Environment;
  /** False once it has its answer, or has been withdrawn. */
  isOpen(): boolean;
  /** The first call counts. A `fault` is for a result that the author could put right, and is shown to it. */
  answer(result: MergeResult, fault?: string): void;
  /** Is told of a flake before it lands. */
  noteFlake?(flake: Flake | undefined): void;
}

/** A candidate's commit, in a chain of them on the branch's tip. */
export type ChainCommit = { candidate: Candidate; commit: string; files: string[] };

/** The answer for work that is nothing, or that cannot be merged anywhere. */
export function resultWithoutQueue(change: Change | undefined): MergeResult | undefined {
  if (!change) return { state: "unchanged" };
  return change.obstacle ? { state: "refused", reason: change.obstacle } : undefined;
}
