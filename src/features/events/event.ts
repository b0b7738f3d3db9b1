import type { Job, Merge, Report, Task, Waiting } from "../../records.js";

/** A stored fact. Anyone may read it, and nobody takes it. */
export type Event = { seq: number; at: string; child?: string; job?: string } & Happening;

export type Happening =
  | { type: "started"; run: number }
  /** Parked, or in need of a caller. */
  | { type: "waiting"; waiting: Waiting }
  | { type: "request"; request: Request }
  | { type: "answered"; request: Request; outcome: "approved" | "denied" | "answered" | "expired" | "cancelled" }
  /** Its text is cut at 16,000 characters. */
  | { type: "ended"; report: Report }
  | { type: "merge"; merge: Merge }
  /** The task has a new outcome. */
  | { type: "task"; task: Task }
  /** Nothing of the job is live or being merged any more. */
  | { type: "job"; summary: Job };

/** A permission or a question that waits for a person, with all that they need to decide. */
export interface Request {
  id: string;
  child: string;
  kind: "permission" | "question";
  /** One line, or the question. */
  asks: string;
  /** The directory that the child works in, or the one that its command is to run in. */
  cwd: string;
  /** The tool's whole input. */
  input?: unknown;
  paths?: string[];
  /** A unified diff. */
  diff?: string;
  /** What "always" would grant. */
  always?: string;
  options?: string[];
  until?: string;
}
