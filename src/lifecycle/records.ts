// What users see. Times are ISO 8601 in UTC, and what is unknown is absent, never zero.
import type { Failure } from "../failures/failure.js";

export type State = "foreground" | "background" | Outcome["state"];

export type Outcome = { state: "completed" } | { state: "cancelled" } | { state: "failed"; error: Failure };

/** What a live child can wait on. A layer above may declare more. */
export interface WaitReasons
  extends Record<"slot" | "children" | "permission" | "answer" | "provider" | "caller", true> {}

/** Why a live child is not working. */
export interface Waiting {
  on: keyof WaitReasons;
  until?: string;
  /** The permission request to approve or deny, or the question to answer. */
  request?: string;
  /** What that request is for, as "kind: subject", or the question. */
  asks?: string;
}

export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
  /** Some of the cost was not told by an agent, but worked out from its tokens at the model's list price. */
  estimated?: true;
}

/** One registered conversation with an agent. */
export interface Child {
  id: string;
  name?: string;
  agent: string;
  model?: string;
  cwd: string;
  /** Absent when the parent is a caller. */
  parent?: string;
  state: State;
  waiting?: Waiting;
  /** Its current or last run, from 1. */
  run: number;
  /** Items in its inbox. */
  unread: number;
  /** The start of its first prompt. */
  task: string;
  createdAt: string;
  /** Once its last run has ended: when, and why if it failed. */
  endedAt?: string;
  error?: Failure;
  /** Its own, while that is there. */
  worktree?: { path: string; branch: string };
  /** Present if it runs in a sandbox. */
  sandbox?: true;
  /** Once it has ended: a shell command that opens its conversation in the vendor's own program. */
  resume?: string;
  /** Of its own runs. */
  usage?: Usage;
  /** With its descendants'. */
  treeUsage?: Usage;
  /** What "always" has granted in its tree. */
  granted?: string[];
  /** What it was spawned with. */
  metadata?: unknown;
}

/** How a run ended, as the parent receives it. */
export type Report = Outcome &
  ReportExtras & {
    type: "report";
    id: string;
    child: string;
    run: number;
    agent: string;
    /** The run's last message; what it had written, if it did not complete. */
    text: string;
    usage?: Usage;
    warnings?: string[];
    /** It was handed over before, to a turn or a command that did not finish. */
    repeated?: true;
  };

/** What the layers above add to a report. Each may declare more. */
export interface ReportExtras {
  /** With a schema: the value that is valid against it. */
  output?: unknown;
  /** When one was kept. */
  worktree?: { path: string; branch: string };
  /** What its child was spawned with. */
  metadata?: unknown;
}

/** What one agent said to another, or to its caller. */
export interface AgentMessage {
  type: "message";
  id: string;
  from: string;
  text: string;
  repeated?: true;
}

/** What an inbox hands over. */
export type Delivery = Report | AgentMessage;

/** One link in a transcript's chain. */
export interface Message {
  id: string;
  parentId: string | null;
  child: string;
  run: number;
  at: string;
  kind: "prompt" | "text" | "thought" | "tool" | "report" | "notice" | "outcome";
  /** Streamed text arrives in pieces, which concatenate. */
  text?: string;
  /** This piece of text begins a new message of the agent's. */
  opens?: true;
  /** For `report` and `outcome`, the Report. For an ACP agent's `tool`, a ToolCall. */
  data?: unknown;
}

/** A file that goes with a prompt, as `text` or as `base64`. With neither, it is only pointed at. */
export interface Attachment {
  path: string;
  /** Its address, where `path` is only its name. */
  uri?: string;
  mimeType: string;
  text?: string;
  base64?: string;
}

export function isLive(state: State): state is "foreground" | "background" {
  return state === "foreground" || state === "background";
}

/** Agents say zero when they do not know, so zero adds no measure. */
export function totalUsage(usages: (Usage | undefined)[]): Usage | undefined {
  const sum: Usage = {};
  for (const measure of ["inputTokens", "outputTokens", "costUsd"] as const) {
    for (const amount of usages.map((usage) => usage?.[measure])) {
      if (typeof amount !== "number" || !Number.isFinite(amount) || amount <= 0) continue;
      sum[measure] = Number(((sum[measure] ?? 0) + amount).toFixed(9));
    }
  }
  if (usages.some((usage) => usage?.estimated && usage.costUsd) && sum.costUsd) sum.estimated = true;
  return Object.keys(sum).length > 0 ? sum : undefined;
}

/** The same record, less the fields that are undefined. */
export function definedOnly<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}
