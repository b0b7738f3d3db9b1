import { z } from "zod";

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
  stamp.extend({ type: z.literal("job"), summary: z.object({}) }),
]);

/** Whether a stored event has what its readers take for granted. */
export function isWhole(event: unknown): boolean {
  return shape.safeParse(event).success;
}
