import type { Core, Feature } from "../features/feature.js";
import type { Environment, FailureKind, Run, Scope } from "../lifecycle/index.js";
import type { Flake } from "../records.js";
import type { Change } from "../worktrees/index.js";
import type { Terms } from "./queue/entries.js";
import type { Notes } from "./verdicts.js";

/** One judgement of a change. Like a feature, a gate may have options and hooks of its own. */
export interface Gate<Options = object> extends Feature<Options> {
  name: string;
  /** What the child's work is held to, or nothing if the gate does not apply. No verdict holds under other terms. */
  termsOf(attempt: Attempt): string | undefined;
  /** The gate judges more than the change, so it judges again after every turn of the author's. */
  isAlwaysRun?: boolean;
  /** The gate judges only work that is to land. */
  isForLanding?: boolean;
  /** Judging the same change again would cost much and find the same, so within a run its objection is repeated. */
  isCostly?: boolean;
  /** After this many objections in a row, the author's run is not given another turn. */
  tries(attempt: Attempt): number;
  /** How the author's run fails then. Without it, the run completes all the same. */
  failure?: FailureKind;
  /**
   * There is no `change` if the child has no worktree, or has changed nothing there. What takes long goes through
   * `schedule`. Gives nothing if there is nothing for this gate to judge. A throw is no verdict.
   */
  judge(attempt: Attempt, change: Change | undefined, schedule: Schedule): Promise<Finding | undefined>;
  /** Gets the author ready to meet an objection, and says what it is to do. Nothing, if it cannot be asked. */
  order(attempt: Attempt, objection: Objection): string | undefined | Promise<string | undefined>;
}

export function defineGate<Options = object>(gate: Gate<Options>): Gate<Options> {
  return gate;
}

export type Finding = Pass | Objection | Hold;

/** Runs the slow part of a gate, when there is capacity for it. */
export type Schedule = (work: () => Promise<Finding>) => Promise<Finding>;

export interface Pass extends Notes {
  /** It is `flaky` if a check failed on the way, and then passed on the same files. */
  state: "passed" | "flaky";
  summary?: string;
  details?: string;
  /** The pass is for this tree, which takes the place of the change. */
  rewritten?: string;
}

export function passed(flake?: Flake): Pass {
  return flake ? { state: "flaky", summary: flake.summary, details: flake.output } : { state: "passed" };
}

/** Something that the author could put right: one sentence, and the evidence for it. */
export interface Objection extends Notes {
  state: "failed";
  summary: string;
  details: string;
  /** A person can overrule it only once it has been shown to them. */
  mustBeSeen?: boolean;
}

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
  /** Of a dry run: the terms to land on, which are not stored. */
  readonly terms?: Terms;
  /** Why the attempt was stopped, once its scope has been aborted. */
  stopped?: string;
}
