// What passes between a supervisor and a worker. Temporal carries only the Order and the Placement.

import type { Failure } from "../../failures/failure.js";
import type { Entry, Input, Spent } from "../../lifecycle/driver.js";
import type { Message, Waiting } from "../../lifecycle/records.js";
import type { TurnResult } from "../../lifecycle/settlement.js";
import type { ChildRow } from "../../lifecycle/store.js";
import type { Answer, OwnQuestion } from "../question.js";
import type { Action, Restraints, Verdict } from "../tool-call.js";

/** Both ends must have the same. The names of all fields and calls below are on the wire: to change one, raise this. */
export const PROTOCOL = 2;

/** The name of the function in worker/workflow.ts. */
export const WORKFLOW = "remoteSession";
export const PLACED = "placed";
/** A worker that has not been heard from for this long is lost, and one that cannot be heard ends its agents. */
export const HEARTBEAT_LIMIT = 15_000;

/** Asks for a session on a worker. */
export interface Order {
  /** The secret of the connection that the supervisor will open, in hex. */
  key: string;
  /** The one worker that it is for, which refuses if it is full. */
  worker?: string;
}

export interface Placement {
  worker: string;
  host: string;
  port: number;
}

export function queueOf(queue: string, worker: string | undefined): string {
  return worker === undefined ? queue : `${queue}@${worker}`;
}

/** The request that opens a session on a worker. */
export interface OpenRequest {
  protocol: number;
  /** Without what is the supervisor's alone: its options, and its directory. */
  child: ChildRow;
  history: Message[];
  runner: string;
  instructions: string;
  mustAsk: boolean;
  readOnly: boolean;
  restraints?: Restraints;
  effort?: string;
  patience: number;
  stallTimeout: number;
  hasTools: boolean;
  /** Absent outside a repository. `id` is the same for all children of one. */
  repository?: { id: string; folder: string; commit: string };
}

export type PromptRequest = { generation: number; input: Input; commit?: string };

/** What the supervisor asks of the worker. */
export interface WorkerSide {
  open(request: OpenRequest): Promise<{ failure?: Failure; steers: boolean }>;
  /** Resolves once the agent has gone quiet and its changes have been sent to the supervisor. */
  prompt(request: PromptRequest): Promise<{ result: TurnResult; alive: boolean }>;
  settle(result: TurnResult): void;
  steer(text: string): Promise<boolean>;
  /** Resolves once the agent is gone and its changes have been sent to the supervisor. */
  release(_: null): Promise<void>;
}

/** What the worker asks of the supervisor: a RunContext, and the way to its repository. */
export interface SupervisorSide {
  record(entry: Entry): void;
  endMessage(_: null): void;
  spend(spent: Spent): void;
  warn(warning: string): void;
  /** What it waits on now, if anything. */
  waiting(waiting: Waiting | null): void;
  remember(facts: Pick<ChildRow, "memory" | "model">): void;
  /** The paths in it are from the worker's `cwd`. */
  ask(request: { action: Action; cwd: string }): Promise<Verdict>;
  askUser(question: OwnQuestion): Promise<Answer>;
  tools(callLimit: number | null): Promise<Record<string, { description: string; inputSchema: object }>>;
  callTool(call: { name: string; args: unknown }): Promise<string>;
  /** Packs a commit, less what can be reached from `known`, for `readPack` to give a piece at a time. */
  pack(request: { commit: string; known: string[] }): Promise<{ pieces: number; shallow: string }>;
  readPack(piece: number): Promise<string>;
  writePack(piece: string): Promise<void>;
  /** Takes in the pack that was written, and merges its commit into the child's worktree. */
  land(commit: string): Promise<void>;
}
