import { z } from "zod";
import type { MayRead } from "../config/regular-file.js";
import type { Environment } from "../lifecycle/driver.js";
import type { Actor, ChildRow, Content, Mode, NewChild, Prompted, Received, Run } from "../lifecycle/index.js";
import type { Child } from "../records.js";
import type { Origin } from "../worktrees/index.js";

/** One thing that a caller can ask of the supervisor. Its request and its answer are plain JSON. */
export interface Method<Input extends z.ZodType, Answer, Route, Context> {
  input: Input;
  access: Access;
  /** Set if the dashboard may call it: one that only reads, one that takes `background`, or any other that acts. */
  route?: Route;
  handle(call: Context, request: z.output<Input>): Answer | Promise<Answer>;
}

/**
 * Who may call a method. A person always may. A child may on any child of its own `tree`, only on its `descendants`,
 * or not at all, if it is for a `person`. `act` names the deed in a refusal.
 */
export type Access = "tree" | { only: "person" | "descendants"; act: string };

export type MethodMaker<Context> = <
  Input extends z.ZodType,
  Answer,
  const Route extends "read" | "start" | "act" = never,
>(
  method: Method<Input, Answer, Route, Context>,
) => Method<Input, Answer, NoInfer<Route>, never>;

/** One call of a method. */
export interface Call {
  signal: AbortSignal;
  /** The caller's. */
  cwd: string;
  env: Environment | undefined;
  /** Set if the caller is sandboxed. A file that it names is read only with this. */
  mayRead?: MayRead;
  /** Who makes the call, as of now. */
  actor(): Actor;
  /** The child that an id, a name, a key or the start of an id stands for, if the method's access lets the caller have it. */
  find(reference: string, access?: Access): ChildRow;
  view(id: string): Child;
  /** What a spawn takes. */
  spawnInput: z.ZodType<SpawnRequest>;
  /** Plans a child, with a worktree from `origin` if that is given. The step that stores it calls for the plan. */
  prepareSpawn(request: SpawnRequest, origin?: Origin): Promise<() => Planned>;
  /** The children of the job that the caller means by this name, each followed by its descendants. */
  treesOfJob(job: string, cwd?: string): ChildRow[];
  /** The project of that job. With `optional`, there may be no such job yet. */
  projectOfJob(job: string, optional: boolean): string | undefined;
  caller: {
    who: { child?: string };
    onLeave(act: () => void): void;
    holdInForeground(run: Run): void;
    handOver<Value>(received: Received<Value>, signal: AbortSignal): Promise<{ value: Value; lease?: number }>;
  };
}

/** The options of a new child that are the supervisor's own, and that features read. */
export interface SpawnRequest {
  prompt: string;
  agent?: string;
  model?: string;
  cwd?: string;
  parent?: string;
  remote?: string;
  /** It runs on a worker of its parent's queue, or else of the setting's. */
  onWorker?: boolean;
  fork?: string;
  job?: string;
  key?: string;
  after?: string[];
  delegate?: boolean;
  /** A model wrote it, as a call of `spawn_agent`. */
  fromTool?: boolean;
}

/** All that a spawn needs, with nothing stored yet. */
export interface Planned {
  child: NewChild;
  prompt: Extract<Content, { type: "prompt" }>;
  by: Actor;
  notes: string[];
}

export interface FollowUp {
  child: string;
  prompt: Planned["prompt"];
  mode: Mode;
  give(): Promise<Prompted>;
}

/** Where a prompt has gone: to a child now, or to this run of it at some earlier time. */
export type Placed = { notes: string[] } & ({ prompted: Prompted } | { child: string; run?: number; prompt?: string });

/** A child's id, a unique start of it, its name, or the key of its task. */
export const id = z.string().min(1);

export const key = z.string().min(1, "expected some text, but it is empty").max(10_000);

const TOO_LONG = "expected 20 MB at most, so name a file for the agent to read";

export const text = z
  .string()
  .refine((value) => value.trim() !== "", "expected some text, but it is empty")
  .refine((value) => Buffer.byteLength(value) <= 20 * 2 ** 20, TOO_LONG);
