import { z } from "zod";
import { knownAgent } from "../../config/known-agents.js";
import type { ChildRow, Failure, Lifecycle, Run, Spec, Usage } from "../../lifecycle/index.js";
import { BroodError, cancelTrees, fail, RunFailure } from "../../lifecycle/index.js";
import { type ChosenAgent, defineFeature, option, optionsOf } from "../feature.js";

/** For a child and its descendants, over all their runs. */
export interface Budget {
  maxCost?: number;
  maxTokens?: number;
}

/** Stops a tree that has spent its budget, and starts nothing more in it. */
export const budget = defineFeature({
  options: {
    maxCost: option(z.number().positive(), {
      flag: "--max-cost <usd>",
      help: "stop it and its descendants once they have cost more",
      keep: "own",
    }),
    maxTokens: option(z.int().positive(), { flag: "--max-tokens <count>", help: "the same, in tokens", keep: "own" }),
  },
  hooks: ({ life }) => ({
    plan({ agent, spec, parent }) {
      const measure = unmeasured(life, agent, spec, parent);
      if (!measure) return;
      const instead = measure === "cost" ? "--max-tokens" : "--timeout";
      const cause = `${agent.runner} does not tell its ${measure}, so --max-${measure} could not hold it.`;
      throw new BroodError("usage", `${cause} Use ${instead}, or another agent.`);
    },
    beforeSession(run) {
      const spent = spentBudget(life, run);
      if (spent) throw new RunFailure(spent.error);
    },
    usageReported(run) {
      const spent = spentBudget(life, run);
      if (spent) void cancelTrees(life, [spent.top], { state: "failed", error: spent.error });
    },
  }),
});

/** What this agent does not tell, though the budget of that child, or one that is over it, counts it. */
export function unmeasured(
  life: Lifecycle,
  agent: ChosenAgent,
  spec: Spec,
  parent: ChildRow | undefined,
): "cost" | "tokens" | undefined {
  return knownAgent(agent.dialect)?.unmeasured?.find((measure) => {
    const above = parent ? [parent.id, ...parent.ancestors].map((id) => life.child(id)) : [];
    const key = measure === "cost" ? "maxCost" : "maxTokens";
    return [{ spec }, ...above].some((child) => optionsOf<Budget>(child)[key] !== undefined);
  });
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
