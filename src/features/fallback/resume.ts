import { z } from "zod";
import { fallbackTarget } from "../../config/values.js";
import { BroodError, type ChildRow, type Run } from "../../lifecycle/index.js";
import type { Call, Core } from "../feature.js";
import { park, resetOf } from "../limits/index.js";
import { handOver, successorOf } from "./hand-over.js";

/** For a child that has failed: who takes over, or that the new run is parked until the limit resets. */
export const resumeOptions = { agent: fallbackTarget.optional(), afterReset: z.boolean().optional() };

export function planResumption(
  core: Core,
  call: Call,
  child: ChildRow,
  { agent, afterReset }: { agent?: string; afterReset?: boolean },
): ((run: Run) => void) | undefined {
  const { life } = core;
  if (agent === undefined && !afterReset) return undefined;
  call.find(child.id, { only: "descendants", act: "resume" });
  const outcome = child.state === "failed" ? life.store.run(child.id, child.run)?.outcome : undefined;
  if (outcome?.state !== "failed") {
    throw new BroodError(
      "refused",
      `${child.id} has not failed, so it keeps its agent. Send a plain follow-up, or fork it.`,
    );
  }
  if (agent === undefined) {
    const resetAt = resetOf(outcome.error);
    if (resetAt === 0)
      throw new BroodError("refused", "Its failure names no reset time. Send a plain follow-up later.");
    return (run) => park(life, run, resetAt, outcome.error);
  }
  if (afterReset) throw new BroodError("usage", "Give `agent` or `afterReset`, not both.");
  const next = successorOf(core, call, child, agent);
  return (run) => handOver(life, run, next, outcome.error);
}
