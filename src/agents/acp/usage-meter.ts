import type { Usage } from "../../lifecycle/index.js";
import { type Json, numberAt } from "./json.js";

export type Totals = Required<Usage>;

export const NO_USAGE: Totals = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

/** A session's running totals. Agents tell them in several ways that overlap, and each part is spent once. */
export class Meter {
  #atTurnStart: Totals;

  constructor(
    public totals: Totals,
    private readonly spend: (usage: Usage) => void,
  ) {
    this.#atTurnStart = totals;
  }

  beginTurn(): void {
    this.#atTurnStart = this.totals;
  }

  /** What is told of the turn alone. */
  setTurnTokens({ inputTokens = 0, outputTokens = 0 }: Usage): void {
    this.raiseTo({
      inputTokens: this.#atTurnStart.inputTokens + inputTokens,
      outputTokens: this.#atTurnStart.outputTokens + outputTokens,
    });
  }

  /** What is told of one request alone. */
  addTokens({ inputTokens = 0, outputTokens = 0 }: Usage): void {
    this.raiseTo({
      inputTokens: this.totals.inputTokens + inputTokens,
      outputTokens: this.totals.outputTokens + outputTokens,
    });
  }

  /** The session's cost so far. If that falls, the agent has begun to count anew. */
  setCost(costUsd: number): void {
    if (costUsd < this.totals.costUsd - 1e-9) this.totals = { ...this.totals, costUsd: 0 };
    this.raiseTo({ costUsd });
  }

  raiseTo({ inputTokens = 0, outputTokens = 0, costUsd = 0 }: Usage): void {
    const before = this.totals;
    const spent: Totals = {
      inputTokens: Math.max(0, inputTokens - before.inputTokens),
      outputTokens: Math.max(0, outputTokens - before.outputTokens),
      costUsd: Math.max(0, costUsd - before.costUsd),
    };
    if (!Object.values(spent).some((amount) => amount > 0)) return;
    this.totals = {
      inputTokens: before.inputTokens + spent.inputTokens,
      outputTokens: before.outputTokens + spent.outputTokens,
      costUsd: Math.max(before.costUsd, costUsd),
    };
    this.spend(spent);
  }
}

/** Input is all that the model read, from its cache too. */
export function tokensOf(reply: Json): Usage {
  const sum = (...keys: string[]): number =>
    keys.reduce((all, key) => all + (numberAt(reply, "result", "usage", key) ?? 0), 0);
  return {
    inputTokens: sum("inputTokens", "cachedReadTokens", "cachedWriteTokens"),
    outputTokens: sum("outputTokens"),
  };
}
