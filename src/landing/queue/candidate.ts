import type { ChildRow, Environment, Merge } from "../../lifecycle/index.js";
import type { Work } from "../../worktrees/index.js";

/** Where and how a child's work is to land. */
export interface Terms {
  branch: string;
  /** The user named the branch, so it is no surprise if the child began on another. */
  named?: boolean;
  /** A shell command that must pass before the branch moves. */
  check?: string;
  /** Whether the child is asked to mend what keeps its work out. */
  resolve?: boolean;
  /** The commit's subject. */
  message?: string;
  dryRun?: boolean;
}

export interface Verdict {
  merge: Merge;
  /** Set if the child could put that right: what was wrong, in words for it. */
  fault?: string;
}

/** A child's work, in line for a branch. */
export interface Candidate {
  child: string;
  /** That child as it was then. It may be pruned while its work is in a commit that is being checked. */
  author: ChildRow;
  terms: Terms;
  env: Environment;
  /** Its own run waits for the verdict, and is the one live run that may be in its worktree. */
  fromRun: boolean;
  /** As it stood when its batch began. */
  work?: Work;
  /** The branch is being moved to it, so it can no longer be withdrawn. */
  landing?: boolean;
  isSettled: boolean;
  /** The first call counts. */
  settle(verdict: Verdict): void;
  verdict: Promise<Verdict>;
}

export interface MergeOptions {
  /** The branch that the child's worktree starts from. */
  beganOn?: string;
  /** Those of `--merge`, on which each of its runs lands its work before it completes. */
  mergeTerms?: Terms;
}

declare module "../../lifecycle/store.js" {
  interface RunRow {
    merging?: {
      /** Those of the `brood merge` that began this run, to have the work mended. */
      terms?: Terms;
      /** How often the child has been asked to mend. */
      mends: number;
      /** Its work is in the queue, where a restart puts it back. */
      queued?: boolean;
      /** The generation whose work has its last verdict. */
      judged?: number;
      /** What has landed, so that its worktree can go with the run. */
      landed?: Work;
    };
  }
}
