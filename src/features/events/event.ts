import { z } from "zod";
import type { Job, Merge, Outcomes, Report, Task, Waiting } from "../../records.js";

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
  /** Several tasks have met one fault, of which this child was the last, so the job starts no more. */
  | { type: "paused"; reason: string }
  /** Something has happened on a pull request that is followed, or without a `url` to the following itself. */
  | { type: "pull-request"; url?: string; note: string; needsPerson: boolean }
  /** Nothing of the job is live or being merged any more. */
  | { type: "job"; summary: Job; outcomes?: Outcomes };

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

const request = z.object({ id: z.string(), asks: z.string() });
const report = z.discriminatedUnion("state", [
  z.object({ state: z.enum(["completed", "cancelled"]) }),
  z.object({ state: z.literal("failed"), error: z.object({ kind: z.string(), message: z.string() }) }),
]);
const stamp = z.object({ seq: z.int(), at: z.iso.datetime() });
const shape = z.discriminatedUnion("type", [
  stamp.extend({ type: z.literal("started"), run: z.int() }),
  stamp.extend({ type: z.literal("waiting"), waiting: z.object({ on: z.string() }) }),
  stamp.extend({ type: z.enum(["request", "answered"]), request }),
  stamp.extend({ type: z.literal("ended"), report }),
  stamp.extend({ type: z.literal("merge"), merge: z.object({ state: z.string() }) }),
  stamp.extend({ type: z.literal("task"), task: z.object({ outcome: z.string() }) }),
  stamp.extend({ type: z.literal("paused"), reason: z.string() }),
  stamp.extend({ type: z.literal("pull-request"), note: z.string() }),
  stamp.extend({ type: z.literal("job"), summary: z.object({}) }),
]);

/** Whether a stored event has what its readers take for granted. */
export function isWhole(event: unknown): boolean {
  return shape.safeParse(event).success;
}
