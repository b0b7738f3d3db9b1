import type { Chosen } from "../agents/acp/session-options.js";
import type { Action } from "../agents/action.js";
import type { listAgents } from "../config/catalog.js";
import type { Merge } from "../features/merge/merge.js";
import type { Pruned } from "../features/prune/index.js";
import type { Task } from "../features/team/task-list.js";
import type { Diff } from "../features/worktrees/diff.js";
import type { FailureKind } from "../lifecycle/failures/failure.js";
import type { Child, Delivery, Message, Report, State } from "../lifecycle/records.js";
import type { Requests } from "./requests.js";

/**
 * What one caller can ask of a supervisor, in plain JSON, so that it is the same in a process and over the socket.
 * Every surface is built on it. A method resolves only when what it shows is stored, and rejects with a BroodError
 * or with its signal's reason. When the caller goes away, its foreground children are promoted and what it took
 * without acknowledging returns to its inbox.
 */
export interface Api {
  spawn(request: Requests["spawn"]): Promise<Started>;
  /** Gives each row a background child. Asked again, it resumes those that did not complete. */
  map(request: Requests["map"]): Promise<Mapped>;
  send(request: Requests["send"]): Promise<Started>;
  /** From one agent to another, without waiting. Resolves with the child that it is for, unless that is a caller. */
  message(request: Requests["message"]): Promise<Child | undefined>;
  /** Gives a Child only to a `foreground` wait, once the child is in the background. */
  wait(request: Requests["wait"], signal?: AbortSignal): Promise<Taken<Report | Promoted>>;
  inbox(request: Requests["inbox"], signal?: AbortSignal): Promise<Taken<Delivery[]>>;
  /** Says that what was taken has reached its reader, or with `received: false` that it will not. */
  acknowledge(request: Requests["acknowledge"]): Promise<void>;
  /** Resolves when they have ended, with the child and then the descendants that ended with it. */
  cancel(request: Requests["cancel"]): Promise<Child[]>;
  promote(request: Requests["promote"]): Promise<Child>;
  show(request: Requests["show"]): Promise<Shown>;
  list(request: Requests["list"], signal?: AbortSignal): Promise<Listing>;
  read(request: Requests["read"], signal?: AbortSignal): Promise<Page>;
  /** A transcript from its end backwards, a page at a time. `more` says whether there are earlier messages. */
  readBack(request: Requests["readBack"]): Promise<Page>;
  /** By id. It changes without a new revision of the listing. An id that names no child is left out. */
  activity(request: Requests["activity"]): Promise<Record<string, Activity>>;
  /** The runs of the whole tree that a child is in. */
  timeline(request: Requests["timeline"]): Promise<TimedRun[]>;
  /** Makes this caller a child's editor until it leaves. Without an `id`, a new child's, which only opens its agent. */
  attend(request: Requests["attend"]): Promise<Attended>;
  /** Keeps a person's choice among what an attended child's agent offers, for its next turn and all later ones. */
  choose(request: Requests["choose"]): Promise<void>;
  /** What an open permission request is for. */
  action(request: Requests["action"]): Promise<Action>;
  /** Answers a permission request. */
  answer(request: Requests["answer"]): Promise<void>;
  tasks(request: Requests["tasks"]): Promise<Task[]>;
  createTask(request: Requests["createTask"]): Promise<Task>;
  /** Nothing, if no task is ready. */
  claimTask(request: Requests["claimTask"]): Promise<Task | undefined>;
  updateTask(request: Requests["updateTask"]): Promise<Task>;
  /** What a child has changed in its worktree. */
  diff(request: Requests["diff"]): Promise<Diff>;
  /** Their ids, each once. Rejects unless all have a worktree of their own that the caller may merge. */
  mergeable(request: Requests["mergeable"]): Promise<string[]>;
  merge(request: Requests["merge"]): Promise<Merge>;
  /** Removes the old trees that nothing holds, and says of every tree what became of it. */
  prune(request: Requests["prune"]): Promise<Pruned[]>;
  /** All that the caller could run. */
  agents(request: Requests["agents"]): Promise<Catalog>;
  /** Starts each agent as far as an open session, and ends it again. */
  doctor(request: Requests["doctor"], signal?: AbortSignal): Promise<Checkup>;
  /** Trusts the settings of the project that the caller is in. */
  trust(request: Requests["trust"]): Promise<{ file: string; grants: string[] }>;
}

export type { Diff, Merge, Pruned };

export type Catalog = ReturnType<typeof listAgents> & { promoteAfter?: number };

export interface Checkup {
  agents: Diagnosis[];
  /** Of the settings and the definitions. Each names its file. */
  problems: string[];
}

export interface Diagnosis {
  name: string;
  /** `unchecked` when starting it could download it. */
  status: "ready" | "faulty" | "missing" | "unchecked";
  version?: string;
  model?: string;
  /** Of the failure with which a run would end. */
  kind?: FailureKind;
  message?: string;
  hint?: string;
}

export interface Started {
  child: Child;
  /** The prompt's id, by which `wait` finds the run that carries it. */
  prompt: string;
  /** Where the transcript stood before it, for `read`. */
  position: number;
  /** Whether this call started a foreground run, and so may wait with `foreground`. */
  foreground: boolean;
  /** What the person should be told, such as a setting that was not honoured. */
  notes: string[];
}

export interface Attended extends Chosen {
  id: string;
  notes: string[];
}

export interface Mapped {
  id: string;
  /** One for each row, in order. */
  children: Child[];
  notes: string[];
}

export type Promoted = Child & { state: "background" };

export interface Taken<Value> {
  value: Value;
  /** Present when the value was taken from the caller's inbox, and is to be acknowledged. */
  lease?: number;
}

export interface Shown {
  child: Child;
  /** The start of its first prompt. */
  task: string;
  /** Of its last run that has ended. */
  report?: Report;
}

export interface Listing {
  /** Oldest first, so a parent comes before its children. */
  children: Child[];
  /** The start of each child's first prompt, by id. */
  tasks: Record<string, string>;
  revision: number;
}

export interface RunTimes {
  startedAt: string;
  promotedAt?: string;
  endedAt?: string;
}

/** Of a child's current or last run. */
export interface Activity extends RunTimes {
  /** In one line: its latest step, or why it failed. */
  doing?: string;
  /** It has been silent for long, and will fail if it stays so. */
  stalled?: true;
}

export interface TimedRun extends RunTimes {
  child: string;
  run: number;
  state: State;
  /** When its report entered its parent's transcript. */
  deliveredAt?: string;
}

export interface Page {
  messages: Message[];
  /** The `after` of the next page. */
  position: number;
  /** Whether reading on can give more: the page was full, or the reader follows a child that is still live. */
  more: boolean;
}
