import { cancelTree } from "../../lifecycle/cancellation.js";
import { fail } from "../../lifecycle/failures/describe.js";
import { RunFailure } from "../../lifecycle/failures/errors.js";
import type { Failure } from "../../lifecycle/failures/failure.js";
import type { Lifecycle, Pattern } from "../../lifecycle/lifecycle.js";
import type { Usage } from "../../lifecycle/records.js";
import type { Run } from "../../lifecycle/run.js";
import type { ChildRow } from "../../lifecycle/store.js";
import { optionsOf } from "../options.js";

/** For a child and its descendants, over all their runs. */
export interface Budget {
  maxCost?: number;
  maxTokens?: number;
}

/** Stops a tree that has spent its budget, and starts nothing more in it. */
export const budget: Pattern = {
  prepare(life, run) {
    const spent = spentBudget(life, run);
    if (spent) throw new RunFailure(spent.error);
  },
  spent(life, run) {
    const spent = spentBudget(life, run);
    if (spent) void cancelTree(life, spent.top, { state: "failed", error: spent.error });
  },
};

/** The budgets that a child is under, its own included. */
export function budgetsOver(life: Lifecycle, { id, ancestors }: Pick<ChildRow, "id" | "ancestors">): Budget[] {
  return [id, ...ancestors].map((each) => optionsOf<Budget>(life.child(each)));
}

export function overrun({ maxCost, maxTokens }: Budget, usage: Usage = {}): Failure | undefined {
  const { costUsd = 0, inputTokens = 0, outputTokens = 0 } = usage;
  const tokens = inputTokens + outputTokens;
  const hint = "Start a new child with a larger budget; --fork gives it this conversation.";
  if (maxCost !== undefined && costUsd > maxCost)
    return fail("budget", `It has cost $${costUsd}, and its budget is $${maxCost}.`, hint);
  if (maxTokens !== undefined && tokens > maxTokens)
    return fail("budget", `It has used ${tokens} tokens, and its budget is ${maxTokens}.`, hint);
  return undefined;
}

/** The highest one that is spent. */
function spentBudget(life: Lifecycle, { child }: Run): { top: string; error: Failure } | undefined {
  for (const top of [child.id, ...child.ancestors].reverse()) {
    const row = life.child(top);
    const error = overrun(optionsOf<Budget>(row), row.treeUsage);
    if (error) return { top, error };
  }
  return undefined;
}
