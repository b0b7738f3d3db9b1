import type { Chosen } from "../agents/acp/session-options.js";
import type { Budget } from "../features/budget/index.js";
import type { Checks } from "../features/checks/index.js";
import type { CoordinatorOptions } from "../features/coordinator/index.js";
import type { FallbackOptions } from "../features/fallback/index.js";
import type { ParkingOptions } from "../features/limits/parking.js";
import type { Policy } from "../features/permissions/policy.js";
import type { Rule } from "../features/permissions/rules.js";
import type { TeamOptions } from "../features/team/task-list.js";
import type { WorktreeOptions } from "../features/worktrees/worktree.js";
import type { ChildRow } from "../lifecycle/store.js";

/** What is kept with a child beyond what the lifecycle reads. */
export interface Options
  extends Budget,
    Checks,
    CoordinatorOptions,
    TeamOptions,
    FallbackOptions,
    ParkingOptions,
    WorktreeOptions {
  /** The ACP agent that carries it out. Null for a function of the program that owns the home. */
  runner: string | null;
  instructions?: string;
  policy: Policy;
  /** On a root: what a person has allowed for good in its tree. */
  granted?: Rule[];
  /** As it was asked for, which its children inherit. */
  fallback: string[];
  /** Whether it may be a session in a process that others use too. */
  share: boolean;
  /** How long its process stays warm after a run. */
  keepAlive?: number;
  patience: number;
  stallTimeout: number;
  /** Whether it may start children with its tools. */
  delegate: boolean;
  /** A path, read at each launch: the file may hold secrets. */
  mcpConfig?: string;
  /** What a person chose among its agent's options, by their ids. The model is in the spec. */
  choices?: Chosen["choices"];
}

export function optionsOf(child: ChildRow): Options {
  return child.spec.options as Options;
}
