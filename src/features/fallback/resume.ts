import { BroodError } from "../../lifecycle/failures/errors.js";
import type { Run } from "../../lifecycle/run.js";
import type { ChildRow } from "../../lifecycle/store.js";
import { requireDescendant } from "../../supervisor/access.js";
import type { Call } from "../../supervisor/caller.js";
import { fallbackTo } from "../../supervisor/plan.js";
import type { Parsed } from "../../supervisor/requests.js";
import { optionsOf } from "../../supervisor/run-options.js";
import { budgetsOver } from "../budget/index.js";
import { park, resetOf } from "../limits/parking.js";
import { originalOf } from "../worktrees/worktree.js";
import { handOver } from "./index.js";

/**
 * Checks a follow-up that is to wait for a limit's reset or go to another agent. Gives what to do to its run, in the
 * tick in which that is registered.
 */
export function planResumption(call: Call, child: ChildRow, request: Parsed["send"]): ((run: Run) => void) | undefined {
  const { life, caller, settings } = call;
  const { agent, afterReset } = request;
  if (agent === undefined && !afterReset) return undefined;
  requireDescendant(child, caller.actor(), "resume");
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
  const { cwd } = child.spec;
  const { env = {} } = caller.who;
  const where = { cwd: originalOf(life, cwd), env, settings: settings(cwd, env), budgets: budgetsOver(life, child) };
  const next = fallbackTo(call, agent, where, optionsOf(child).policy);
  return (run) => handOver(life, run, next, outcome.error);
}
