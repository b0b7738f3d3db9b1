import { z } from "zod";
import { knownAgent } from "../../config/known-agents.js";
import type { Failure, Lifecycle, Run, Usage } from "../../lifecycle/index.js";
import { BroodError, cancelTrees, fail, RunFailure } from "../../lifecycle/index.js";
import { type ChosenAgent, type Core, type Draft, defineFeature, option, optionsOf } from "../feature.js";
import { spentByGroup, spentByTree } from "../usage/index.js";

/** For a child and its descendants, over all their runs. The rows of a map have one together. */
export interface Budget {
  maxCost?: number;
  maxTokens?: number;
}

type Placing = Pick<Draft, "spec" | "parent">;

const RAISE = "Start a new child with a larger budget; --fork gives it this conversation.";
const RAISE_FOR_MAP = "The budget covers the whole map. Run it again with a larger one to go on.";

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
  hooks: (core) => ({
    plan(draft) {
      const { agent } = draft;
      const measure = unmeasured(core.life, agent, draft);
      if (!measure) return;
      const instead = measure === "cost" ? "--max-tokens" : "--timeout";
      const cause = `${agent.runner} does not tell its ${measure}, so --max-${measure} could not hold it.`;
      throw new BroodError("usage", `${cause} Use ${instead}, or another agent.`);
    },
    beforeSession(run) {
      const error = stopIfSpent(core, run);
      if (error) throw new RunFailure(error);
    },
    usageReported: (run) => void stopIfSpent(core, run),
  }),
});

/** What this agent does not tell, though the budget of that child, or one that is over it, counts it. */
export function unmeasured(life: Lifecycle, agent: ChosenAgent, { spec, parent }: Placing): string | undefined {
  return knownAgent(agent.dialect)?.unmeasured?.find((measure) => {
    const above = parent ? [parent.id, ...parent.ancestors].map((id) => life.child(id)) : [];
    const key = measure === "cost" ? "maxCost" : "maxTokens";
    return [{ spec }, ...above].some((child) => optionsOf<Budget>(child)[key] !== undefined);
  });
}

/** Fails all that is under the highest spent budget above a run, and gives that failure. */
function stopIfSpent(core: Core, { child, row }: Run): Failure | undefined {
  const { life } = core;
  for (const top of row.outcome ? [] : [child.id, ...child.ancestors].reverse()) {
    const { spec } = life.child(top);
    const { group } = spec;
    const { maxCost, maxTokens } = optionsOf<Budget>({ spec });
    if ((maxCost ?? maxTokens) === undefined) continue;
    const excess = overrun({ maxCost, maxTokens }, group ? spentByGroup(core, group.id) : spentByTree(core, top));
    if (!excess) continue;
    const error = fail("budget", `${group ? "The map" : "It"} ${excess}.`, group ? RAISE_FOR_MAP : RAISE);
    const live = [...life.live.values()].flatMap((run) => [run.child.id, ...run.child.ancestors]);
    const tops = group ? live.filter((id) => life.child(id).spec.group?.id === group.id) : [top];
    void cancelTrees(life, tops, { state: "failed", error });
    return error;
  }
  return undefined;
}

function overrun({ maxCost, maxTokens }: Budget, usage: Usage = {}): string | undefined {
  const { costUsd = 0, inputTokens = 0, outputTokens = 0 } = usage;
  const tokens = inputTokens + outputTokens;
  if (maxCost !== undefined && costUsd > maxCost) return `has cost $${costUsd}, and its budget is $${maxCost}`;
  return tokens > (maxTokens ?? tokens) ? `has used ${tokens} tokens, and its budget is ${maxTokens}` : undefined;
}
