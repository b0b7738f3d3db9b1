import { z } from "zod";
import { parseDuration } from "./duration.js";

const EXPECTED_DURATION = 'expected a duration such as 90 (seconds), "5m", "2h" or "7d"';

/** Seconds, or text with a unit, read as milliseconds. */
export const duration = milliseconds(EXPECTED_DURATION, parseDuration);

function milliseconds(expected: string, parse: typeof parseDuration): z.ZodType<number, number | string> {
  return z.union([z.number(), z.string()], expected).transform((value, context) => {
    const parsed = parse(value);
    if (parsed !== undefined) return parsed;
    context.addIssue(expected);
    return z.NEVER;
  });
}

/** From the loosest to the strictest. */
export const permissionMode = z.enum(["approve-all", "approve-reads", "deny-all"]);

export type PermissionMode = z.output<typeof permissionMode>;

export function isLooser(mode: PermissionMode, than: PermissionMode): boolean {
  const strictestFirst = permissionMode.options.toReversed();
  return strictestFirst.indexOf(mode) > strictestFirst.indexOf(than);
}

const TOOL_KINDS = ["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"];
const RULE = new RegExp(`^(?:${TOOL_KINDS.join("|")})(?::\\s*\\S.*)?$`);
const EXPECTED_RULE = `expected a kind (${TOOL_KINDS.join(", ")}), or one with a pattern such as "execute:npm test*"`;

export const allowRule = z.string().regex(RULE, EXPECTED_RULE);

export const timeLimit = duration.refine((ms) => ms > 0, "expected more than 0");

/** A time that never passes. Unlike Infinity, it survives JSON. */
export const NEVER = Number.MAX_SAFE_INTEGER;

export const permissionTimeout = milliseconds(`${EXPECTED_DURATION}, or "never"`, (value) =>
  value === "never" ? NEVER : parseDuration(value),
);

export const onLimit = z.enum(["fail", "wait"]);

export const fallbackTarget = z.string().regex(/^[^:]+(:.+)?$/, 'expected "AGENT" or "AGENT:MODEL"');

export interface AgentAndModel {
  agent: string;
  model?: string;
}

/** From "AGENT" or "AGENT:MODEL". A model's name may have colons of its own. */
export function parseAgentAndModel(text: string): AgentAndModel {
  const [agent = "", ...model] = text.split(":");
  return { agent, model: model.join(":") || undefined };
}

export const queueName = z.string().regex(/^[\w.-]{1,100}$/, "expected letters, digits, dots, dashes or underscores");

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,63}$/u;

/** Of a child or a job. */
export const name = z.string().regex(NAME, "expected up to 64 letters, digits, dots, dashes or underscores");

/** Laid over a caller's environment. One that is undefined is not given. */
export const variables = z
  .record(z.string(), z.string().optional())
  .refine(
    (given) => Object.entries(given).every(([key, value]) => /^[^=\0]+$/.test(key) && !value?.includes("\0")),
    'a name must not be empty or hold "=", and neither a name nor a value may hold a NUL',
  );

const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$/i;

/** Bytes, or text with a unit, read as bytes. A kilobyte is 1,024 of them. */
export const size = z.union([z.number(), z.string()]).transform((value, context) => {
  const [, count, unit = " "] = SIZE.exec(String(value).trim()) ?? [];
  if (Number(count) > 0) return Number(count) * 1024 ** " kmg".indexOf(unit.toLowerCase());
  context.addIssue('expected a size such as "500KB" or "5MB"');
  return z.NEVER;
});

/** Of paths, as in a .gitignore. */
export const pathPatterns = z.array(
  z
    .string()
    .trim()
    .min(1)
    .max(1000)
    .refine((pattern) => !pattern.startsWith("!"), 'a pattern cannot be negated with "!", so name what is meant'),
  'expected a list of patterns, such as ["docs/**", "*.lock"]',
);
