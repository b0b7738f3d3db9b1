import { z } from "zod";
import { duration, permissionMode } from "../config/values.js";

const id = z.string().min(1);
const prompt = z.string().refine((text) => text.trim() !== "", "expected some text, but it is empty");
/** Whose inbox a caller outside any child speaks for, when it is not its own. */
const inbox = z.string().min(1).max(200).optional();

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
  timeout: duration.refine((ms) => ms > 0, "expected more than 0; leave it out for no limit").optional(),
  permissions: permissionMode.optional(),
  permissionTimeout: duration.optional(),
  inbox,
});

/** The argument of each Api method. An `id` may be a child's id, a unique prefix of it, or its name. */
export const requests = {
  spawn,
  send: z.strictObject({ id, prompt, background: z.boolean().optional(), inbox }),
  wait: z.strictObject({
    id,
    /** Wait for the run that carries this prompt, not for the current or last one. */
    prompt: z.string().optional(),
    /** Return as soon as the child is in the background. */
    foreground: z.boolean().optional(),
    /** Read the report without taking it. */
    peek: z.boolean().optional(),
    inbox,
  }),
  inbox: z.strictObject({ wait: z.boolean().optional(), inbox }),
  acknowledge: z.strictObject({ lease: z.number() }),
  cancel: z.strictObject({ id, tree: z.boolean().optional() }),
  promote: z.strictObject({ id }),
  show: z.strictObject({ id }),
  list: z.strictObject({
    /** Ended children too. */
    all: z.boolean().optional(),
    /** Only this child and its descendants. */
    under: id.optional(),
    /** Answer only once some child has changed since this revision. */
    after: z.number().optional(),
  }),
  read: z.strictObject({
    id,
    after: z.number().int().min(0).optional(),
    /** While the child is live, answer only once there is something to read. */
    follow: z.boolean().optional(),
  }),
  answer: z.strictObject({ request: id, allow: z.boolean() }),
  trust: z.strictObject({}),
};

export type Method = keyof typeof requests;
export type Requests = { [M in Method]: z.input<(typeof requests)[M]> };
export type Parsed = { [M in Method]: z.output<(typeof requests)[M]> };
