import type { Usage } from "../../lifecycle/index.js";
import { dig, type Json, numberAt } from "./json.js";

export type Totals = Required<Usage>;
export type Tokens = Omit<Totals, "costUsd">;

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
  setTurnTokens(tokens: Usage): void {
    this.raiseTo(sumOfTokens(this.#atTurnStart, tokens));
  }

  /** What is told of one request alone. */
  addTokens(tokens: Usage): void {
    this.raiseTo(sumOfTokens(this.totals, tokens));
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
    this.totals = { ...sumOfTokens(before, spent), costUsd: Math.max(before.costUsd, costUsd) };
    this.spend(spent);
  }
}

/** Input is all that the model read, from its cache too. */
export function tokensOf(reply: Json): Usage {
  return tokensIn(dig(reply, "result", "usage"), ["inputTokens", "cachedReadTokens", "cachedWriteTokens"]);
}

/** Adds up the fields that count as input, and those that count as output. A dot names a field within a field. */
export function tokensIn(usage: unknown, input = ["inputTokens"], output = ["outputTokens"]): Tokens {
  const sum = (paths: string[]) => paths.reduce((all, path) => all + (numberAt(usage, ...path.split(".")) ?? 0), 0);
  return { inputTokens: sum(input), outputTokens: sum(output) };
}

export function sumOfTokens(base: Tokens, { inputTokens = 0, outputTokens = 0 }: Usage, sign = 1): Tokens {
  return { inputTokens: base.inputTokens + sign * inputTokens, outputTokens: base.outputTokens + sign * outputTokens };
}
