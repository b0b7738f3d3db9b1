import { z } from "zod";
import { hasPrice } from "../../agents/prices.js";
import { knownAgent } from "../../config/known-agents.js";
import type { ChildRow, Failure, Lifecycle, Run, Spent, Usage } from "../../lifecycle/index.js";
import { BroodError, cancelTrees, fail, RunFailure, totalUsage } from "../../lifecycle/index.js";
import {
  type ChosenAgent,
  type Core,
  type Draft,
  defineFeature,
  option,
  optionsOf,
  perSupervisor,
} from "../feature.js";
import { modelOf, spentByGroup, spentByTree } from "../usage/index.js";

/** For a child and its descendants, over all their runs. The rows of a map have one together. */
export interface Budget {
  maxCost?: number;
  maxTokens?: number;
}

type Placing = Pick<Draft, "spec" | "parent">;

const RAISE = "Start a new child with a larger budget; --fork gives it this conversation.";
const RAISE_FOR_MAP = "The budget covers the whole map. Run it again with a larger one to go on.";
const INSTEAD = {
  cost: "Use --max-tokens or --timeout instead, or another agent or model.",
  tokens: "Use --timeout instead, or another agent.",
};

/** Whether a larger budget is the way out. It is not for an agent that cannot be counted, or for too many turns. */
export function isOverBudget({ hint }: Failure): boolean {
  return hint === RAISE || hint === RAISE_FOR_MAP;
}

/** Whether another kind of limit is the way out, since the budget cannot count an agent. */
export function isUncountable({ hint = "" }: Failure): boolean {
  return Object.values(INSTEAD).includes(hint);
}

/** By run, what its turn is thought to have cost beyond what is in the ledger. One turn can be a whole task. */
const unbilled = perSupervisor(() => new Map<Run, number>());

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
    plan: (draft) => requirePrice(core.life, draft.agent, draft.spec.model, draft),
    beforeSession(run) {
      const error = stopIfSpent(core, run);
      if (error) throw new RunFailure(error);
    },
    usageReported(run, spent) {
      if (spent.unbilledUsd) unbilled(core).set(run, spent.unbilledUsd);
      else unbilled(core).delete(run);
      stopIfSpent(core, run, spent);
    },
    runEnded: (run) => void unbilled(core).delete(run),
  }),
});

/** Refuses an agent that tells no cost and a model that has no price, if `--max-cost` is over that child. */
export function requirePrice(
  life: Lifecycle,
  agent: ChosenAgent,
  model: string | undefined,
  { spec, parent }: Placing,
): void {
  if (model === undefined || knownAgent(agent.dialect)?.pricedBy !== "session") return;
  const above = parent ? [parent.id, ...parent.ancestors].map((id) => life.child(id)) : [];
  if ([{ spec }, ...above].every((child) => optionsOf<Budget>(child).maxCost === undefined) || hasPrice(model)) return;
  throw new BroodError("usage", `${unheld(agent.name, model, "cost")} ${INSTEAD.cost}`);
}

/** Fails all that is under the highest budget above a run that is spent, or has lost count, and gives that failure. */
function stopIfSpent(core: Core, { child, row }: Run, { unmeasured, foreseen }: Spent = {}): Failure | undefined {
  const { life } = core;
  for (const top of row.outcome && !unmeasured ? [] : [child.id, ...child.ancestors].reverse()) {
    const { spec } = life.child(top);
    const { group } = spec;
    const { maxCost, maxTokens } = optionsOf<Budget>({ spec });
    if ((maxCost ?? maxTokens) === undefined) continue;
    const excess = overrun({ maxCost, maxTokens }, spentUnder(core, top, group?.id));
    const lost = unmeasured?.find((measure) => (measure === "cost" ? maxCost : maxTokens) !== undefined);
    const error = excess
      ? fail("budget", `${group ? "The map" : "It"} ${excess}.`, group ? RAISE_FOR_MAP : RAISE)
      : lost && fail("budget", unheldChild(life.child(child.id), row.agent, lost), INSTEAD[lost]);
    if (!error) continue;
    const live = [...life.live.values()].flatMap((run) => [run.child.id, ...run.child.ancestors]);
    const tops = group ? live.filter((id) => life.child(id).spec.group?.id === group.id) : [top];
    // While nothing uncounted has been spent, the budget still holds for the others.
    void cancelTrees(life, foreseen && !excess ? [child.id] : tops, { state: "failed", error });
    return error;
  }
  return undefined;
}

function spentUnder(core: Core, top: string, group: string | undefined): Usage | undefined {
  const isTop = (id: string): boolean => (group ? core.life.child(id).spec.group?.id === group : id === top);
  const under = [...unbilled(core)].filter(([{ child }]) => [child.id, ...child.ancestors].some(isTop));
  const estimates = under.map(([, costUsd]): Usage => ({ costUsd, estimated: true }));
  return totalUsage([group ? spentByGroup(core, group) : spentByTree(core, top), ...estimates]);
}

function unheldChild(child: ChildRow, agent: string, measure: keyof typeof INSTEAD): string {
  return unheld(child.spec.partOfParent ? `The reviewer, ${agent},` : agent, modelOf(child), measure);
}

function unheld(agent: string, model: string, measure: keyof typeof INSTEAD): string {
  const noPrice = measure === "cost" && model ? ` and no price is known for ${model},` : "";
  return `${agent} does not tell its ${measure},${noPrice} so --max-${measure} cannot hold it.`;
}

function overrun({ maxCost, maxTokens }: Budget, usage: Usage = {}): string | undefined {
  const { costUsd = 0, estimated, inputTokens = 0, outputTokens = 0 } = usage;
  const tokens = inputTokens + outputTokens;
  if (maxCost !== undefined && costUsd > maxCost)
    return `has cost ${estimated ? "an estimated " : ""}$${costUsd}, and its budget is $${maxCost}`;
  return tokens > (maxTokens ?? tokens) ? `has used ${tokens} tokens, and its budget is ${maxTokens}` : undefined;
}
