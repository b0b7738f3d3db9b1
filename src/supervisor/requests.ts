import { z } from "zod";
import {
  allowRule,
  duration,
  fallbackTarget,
  onLimit,
  permissionMode,
  queueName,
  timeLimit,
} from "../config/values.js";

const id = z.string().min(1);
const prompt = z
  .string()
  .refine((text) => text.trim() !== "", "expected some text, but it is empty")
  .refine(
    (text) => Buffer.byteLength(text) <= 20 * 2 ** 20,
    "expected 20 MB at most, so name a file for the agent to read",
  );
/** Whose inbox a caller outside any child speaks for, when it is not its own. */
const inbox = z.string().min(1).max(200).optional();

const attachment = z.strictObject({
  path: z.string(),
  uri: z.string().optional(),
  mimeType: z.string(),
  text: z.string().optional(),
  base64: z.string().optional(),
});

const spawn = z.strictObject({
  prompt,
  agent: z.string().min(1).optional(),
  model: z.string().min(1).optional(),
  cwd: z.string().min(1).optional(),
  name: z
    .string()
    .regex(
      /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,63}$/u,
      "expected up to 64 letters, digits, dots, dashes or underscores",
    )
    .optional(),
  background: z.boolean().optional(),
  parent: id.optional(),
  timeout: timeLimit.optional(),
  inPerson: z.boolean().optional(),
  keepAlive: duration.optional(),
  share: z.boolean().optional(),
  stallTimeout: timeLimit.optional(),
  fork: id.optional(),
  coordinator: z.boolean().optional(),
  team: z.boolean().optional(),
  /** A JSON Schema, or the path of a file that holds one. */
  schema: z.union([z.string().min(1), z.boolean(), z.record(z.string(), z.unknown())]).optional(),
  check: prompt.optional(),
  checkArgs: z.array(z.string()).optional(),
  worktree: z.boolean().optional(),
  /** The same as `worktree`, under the name that models know. */
  isolation: z.enum(["worktree", "remote"]).optional(),
  remote: queueName.optional(),
  onLimit: onLimit.optional(),
  fallback: z.array(fallbackTarget).optional(),
  maxCost: z.number().positive().optional(),
  maxTokens: z.int().positive().optional(),
  permissions: permissionMode.optional(),
  allow: z.array(allowRule).optional(),
  permissionTimeout: duration.optional(),
  description: z.string().optional(),
  attach: z.array(z.string().min(1)).optional(),
  mcpConfig: z.string().min(1).optional(),
  delegate: z.boolean().optional(),
  inbox,
});

/** The argument of each Api method. An `id` may be a child's id, a unique prefix of it, or its name. */
export const requests = {
  spawn,
  map: z.strictObject({
    /** What all rows have in common. Its budget is for them all together. */
    each: spawn.omit({ prompt: true, name: true, background: true, description: true, checkArgs: true }),
    /** By these two and the directory, a map is known again. */
    source: z.string(),
    template: prompt,
    rows: z.array(z.strictObject({ label: z.string(), prompt, checkArgs: z.array(z.string()) })),
    concurrency: z.int().positive().optional(),
    fresh: z.boolean().optional(),
  }),
  send: z.strictObject({
    id,
    prompt,
    attachments: z.array(attachment).optional(),
    background: z.boolean().optional(),
    now: z.boolean().optional(),
    /** For a child that has failed: who takes over, as "AGENT" or "AGENT:MODEL". */
    agent: fallbackTarget.optional(),
    /** For a child that has failed: park the new run until its limit resets. */
    afterReset: z.boolean().optional(),
    inbox,
  }),
  /** `to` may also be "parent". */
  message: z.strictObject({ to: id, text: prompt, now: z.boolean().optional(), inbox }),
  wait: z.strictObject({
    id,
    /** Wait for the run that carries this prompt, not for the current or last one. */
    prompt: z.string().optional(),
    /** Or for this run. */
    run: z.int().positive().optional(),
    /** Return as soon as the child is in the background. */
    foreground: z.boolean().optional(),
    /** Read the report without taking it. */
    peek: z.boolean().optional(),
    inbox,
  }),
  inbox: z.strictObject({ wait: z.boolean().optional(), inbox }),
  acknowledge: z.strictObject({ lease: z.number(), received: z.boolean().optional() }),
  /** With `mine`, another caller's child is refused. */
  cancel: z.strictObject({ id, tree: z.boolean().optional(), mine: z.boolean().optional(), inbox }),
  promote: z.strictObject({ id }),
  show: z.strictObject({ id, inbox }),
  list: z.strictObject({
    /** Ended children too. */
    all: z.boolean().optional(),
    /** Only this child and its descendants. */
    under: id.optional(),
    /** Only the caller's own children and their descendants. */
    mine: z.boolean().optional(),
    inbox,
    /** Answer only once some child has changed since this revision. */
    after: z.number().optional(),
  }),
  read: z.strictObject({
    id,
    after: z.number().int().min(0).optional(),
    /** While the child is live, answer only once there is something to read. */
    follow: z.boolean().optional(),
  }),
  /** The page ends at position `upTo`, or with the last message. */
  readBack: z.strictObject({ id, upTo: z.int().min(0).optional() }),
  activity: z.strictObject({ ids: z.array(id).max(500) }),
  timeline: z.strictObject({ id }),
  attend: z.strictObject({
    id: id.optional(),
    agent: z.string().min(1).optional(),
    /** As ACP has them. */
    mcpServers: z.array(z.looseObject({ name: z.string() })),
  }),
  choose: z.strictObject({
    id,
    model: z.string().min(1).optional(),
    choices: z.record(z.string(), z.union([z.string(), z.boolean()])).optional(),
  }),
  action: z.strictObject({ request: id }),
  answer: z.strictObject({ request: id, allow: z.boolean(), always: z.boolean().optional() }),
  /** Those of the team that this child is in. */
  tasks: z.strictObject({ id }),
  createTask: z.strictObject({ subject: prompt, description: z.string().optional(), blockedBy: z.array(z.int()) }),
  claimTask: z.strictObject({ task: z.int().optional() }),
  updateTask: z.strictObject({ task: z.int(), status: z.enum(["pending", "completed"]), note: z.string().optional() }),
  diff: z.strictObject({ id, stat: z.boolean().optional() }),
  mergeable: z.strictObject({ ids: z.array(id) }),
  merge: z.strictObject({ id }),
  prune: z.strictObject({ olderThan: duration, discard: z.array(id).optional() }),
  trust: z.strictObject({}),
  agents: z.strictObject({}),
  doctor: z.strictObject({ agents: z.array(z.string().min(1)).optional() }),
};

export type Method = keyof typeof requests;
export type Requests = { [M in Method]: z.input<(typeof requests)[M]> };
export type Parsed = { [M in Method]: z.output<(typeof requests)[M]> };

export function wantsWorktree(request: Pick<Parsed["spawn"], "worktree" | "isolation" | "remote">): boolean {
  return request.worktree === true || request.isolation !== undefined || request.remote !== undefined;
}
