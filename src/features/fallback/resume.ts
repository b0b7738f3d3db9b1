import { z } from "zod";
import { fallbackTarget } from "../../config/values.js";
import { BroodError } from "../../lifecycle/index.js";
import type { Hooks } from "../feature.js";
import { park, resetOf } from "../limits/index.js";
import { handOver, successorOf } from "./hand-over.js";

/** For a child that has failed: who takes over, or that the new run is parked until the limit resets. */
export const resumeOptions = { agent: fallbackTarget.optional(), afterReset: z.boolean().optional() };

type Resumption = { agent?: string; afterReset?: boolean };

export const planResumption: NonNullable<Hooks<object, Resumption>["followUp"]> = (call, child, request) => {
  const { life } = call;
  const { agent, afterReset } = request;
  if (agent === undefined && !afterReset) return undefined;
  call.find(child.id, { only: "descendants", act: "resume" });
  const outcome = child.state === "failed" ? life.store.run(child.id, child.run)?.outcome : undefined;
  const advice = "Send a plain follow-up, or fork it.";
  if (outcome?.state !== "failed")
    throw new BroodError("refused", `${child.id} has not failed, so it keeps its agent. ${advice}`);
  if (agent === undefined) {
    const resetAt = resetOf(outcome.error);
    if (resetAt === 0)
      throw new BroodError("refused", "Its failure names no reset time. Send a plain follow-up later.");
    return (run) => park(life, run, resetAt, outcome.error);
  }
  if (afterReset) throw new BroodError("usage", "Give `agent` or `afterReset`, not both.");
  const next = successorOf(call, child, agent);
  return (run) => handOver(life, run, next, outcome.error);
};
