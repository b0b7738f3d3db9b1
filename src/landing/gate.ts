import type { Core, Feature } from "../features/feature.js";
import type { Environment, FailureKind, Run, Scope } from "../lifecycle/index.js";
import type { Change } from "../worktrees/index.js";

/** One judgement of a change. Like a feature, a gate may have options and hooks of its own. */
export interface Gate<Options = object> extends Feature<Options> {
  name: string;
  /** What the child's work is held to, or nothing if the gate does not apply. No verdict holds under other terms. */
  termsOf(attempt: Attempt): string | undefined;
  /** The gate judges more than the change, so it judges again after every turn of the author's. */
  isAlwaysRun?: boolean;
  /** After this many objections in a row, the author's run is not given another turn. */
  tries(attempt: Attempt): number;
  /** How the author's run fails then. Without it, the run completes all the same. */
  failure?: FailureKind;
  /** There is no `change` if the child has no worktree, or has changed nothing there. A throw is no verdict. */
  judge(attempt: Attempt, change: Change | undefined): Promise<Finding>;
  /** Gets the author ready to meet an objection, and says what it is to do. Nothing, if it cannot be asked. */
  order(attempt: Attempt): string | Promise<string | undefined>;
}

export function defineGate<Options = object>(gate: Gate<Options>): Gate<Options> {
  return gate;
}

export type Finding = Pass | Objection | Hold;

export type Pass = { state: "passed"; details?: string };

/** Something that the author could put right: one sentence, and the evidence for it. */
export type Objection = { state: "failed"; summary: string; details: string };

/** The work can go no further, through no fault of its author's. */
export type Hold = { state: "held" };

/** One passage of a child's work through the gates. */
export interface Attempt {
  readonly core: Core;
  readonly child: string;
  readonly env: Environment;
  readonly scope: Scope;
  /** The author's run, which completes only after this. There is none if a merge was asked of an ended child. */
  readonly run?: Run;
  /** Why the attempt was stopped, once its scope has been aborted. */
  stopped?: string;
}
