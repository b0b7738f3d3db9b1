import { z } from "zod";

export type Bytes = ArrayBuffer | Uint8Array;

/** JSON is selected as bytes, since libsql aborts the process on a text that is cut inside a character. */
export function asBytes(column: string): string {
  return `CAST(${column} AS BLOB) AS ${column}`;
}

export const BODY = asBytes("body");

const utf8 = new TextDecoder();

/** A text that was selected as bytes. What is no character is replaced. */
export function textOf(bytes: Bytes | null): string {
  return utf8.decode(bytes ?? undefined);
}

/** The value that is stored, or nothing if that is no JSON of this shape. */
export function decode<Row>(json: Bytes | string | undefined, shape: z.ZodType): Row | undefined {
  try {
    const value: unknown = JSON.parse(typeof json === "string" ? json : utf8.decode(json));
    return shape.safeParse(value).success ? (value as Row) : undefined;
  } catch {
    return undefined;
  }
}

const anyObject = z.object({});
const state = z.enum(["foreground", "background", "completed", "failed", "cancelled"]);
const outcome = z.discriminatedUnion("state", [
  z.object({ state: z.enum(["completed", "cancelled"]) }),
  z.object({ state: z.literal("failed"), error: z.object({ kind: z.string(), message: z.string() }) }),
]);
const runId = z.object({ child: z.string(), run: z.int() });

/** What readers take for granted in each record. Features look after their own fields. */
export const SHAPES = {
  /** Any record of a feature's: an object with at least one field. */
  record: z.looseObject({}).refine((fields) => Object.keys(fields).length > 0),
  runId,
  text: z.string(),
  data: z.unknown(),
  child: z.object({
    id: z.string(),
    ancestors: z.array(z.string()),
    root: z.string(),
    reportsTo: z.string(),
    state,
    run: z.int(),
    createdAt: z.number(),
    task: z.string(),
    spec: z.object({ agent: z.string(), cwd: z.string(), limits: anyObject, options: anyObject }),
  }),
  run: z.object({
    child: z.string(),
    number: z.int(),
    agent: z.string(),
    startedAt: z.number(),
    outcome: outcome.optional(),
    warnings: z.array(z.string()),
  }),
  item: z.object({
    id: z.string(),
    to: z.string(),
    state: z.enum(["unread", "leased", "taken"]),
    wakes: z.array(state),
    content: z.discriminatedUnion("type", [
      z.object({ type: z.literal("prompt"), text: z.string() }),
      z.object({ type: z.literal("message"), text: z.string(), from: z.string() }),
      z.object({ type: z.literal("report"), of: runId }),
    ]),
  }),
};
