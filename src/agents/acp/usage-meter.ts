import type { Spent } from "../../lifecycle/index.js";
import { type PricedTokens, priceOf } from "../prices.js";
import { dig, type Json, numberAt } from "./json.js";

export type Tokens = Required<PricedTokens>;

/** What an agent has told. */
export type Told = PricedTokens & { costUsd?: number };

export interface Totals extends Required<Told> {
  /** What was estimated. A cost that the agent tells later is for those tokens too, so this much of it is not spent again. */
  advanceUsd: number;
}

const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0, cachedReadTokens: 0, cachedWriteTokens: 0 };
export const NO_USAGE: Totals = { ...NO_TOKENS, costUsd: 0, advanceUsd: 0 };

interface Account {
  spend(spent: Spent): void;
  model(): string | undefined;
  /** No cost will come, so tokens are priced as they are told. */
  tellsNoCost: boolean;
}

/**
 * A session's running totals. Agents tell them in several ways that overlap, and each part is spent once. The tokens of
 * a turn for which no cost is told are priced by their model.
 */
export class Meter {
  #atTurnStart: Totals;
  #unpriced = NO_TOKENS;
  #turnHasCost = false;

  constructor(
    public totals: Totals,
    private readonly account: Account,
  ) {
    this.#atTurnStart = totals;
  }

  beginTurn(): void {
    this.#atTurnStart = this.totals;
    this.#turnHasCost = false;
  }

  /** What is told of the turn alone. */
  setTurnTokens(tokens: PricedTokens): void {
    this.raiseTo(sumOfTokens(this.#atTurnStart, tokens));
  }

  /** What is told of one request alone. */
  addTokens(tokens: PricedTokens): void {
    this.raiseTo(sumOfTokens(this.totals, tokens), true);
  }

  /** The session's cost so far. If that falls, the agent has begun to count anew. */
  setCost(costUsd: number): void {
    if (costUsd < this.totals.costUsd - 1e-9) this.totals = { ...this.totals, costUsd: 0, advanceUsd: 0 };
    this.raiseTo({ costUsd });
  }

  raiseTo(told: Told, isOneRequest = false): void {
    const before = this.totals;
    const tokens = eachCount((count) => Math.max(0, (told[count] ?? 0) - before[count]));
    const cost = Math.max(0, (told.costUsd ?? 0) - before.costUsd);
    if (cost === 0 && !hasTokens(tokens)) return;
    const advanced = Math.min(cost, before.advanceUsd);
    const costUsd = Math.max(before.costUsd, told.costUsd ?? 0);
    this.totals = { ...sumOfTokens(before, tokens), costUsd, advanceUsd: before.advanceUsd - advanced };
    this.#turnHasCost ||= cost > 0;
    this.#unpriced = this.#turnHasCost ? NO_TOKENS : sumOfTokens(this.#unpriced, tokens);
    const { inputTokens, outputTokens } = tokens;
    const estimate = this.account.tellsNoCost ? this.#estimate(isOneRequest) : this.#unbilled(this.#unpriced);
    this.account.spend({ inputTokens, outputTokens, costUsd: cost - advanced, ...estimate });
  }

  /** The least that the turn has used so far, for an agent that tells its tokens only at the end. */
  expect(tokens: Tokens): void {
    const unbilled = this.#unbilled(tokens);
    if (unbilled) this.account.spend(unbilled);
  }

  /** For when the agent has told all that it will of the tokens so far. */
  priceTheRest(): void {
    const estimate = this.#estimate(false);
    if (estimate) this.account.spend(estimate);
  }

  /** For a turn that went well. An agent that has told nothing by then never will. */
  noteAnswer(): void {
    if (hasTokens(this.totals)) return;
    this.account.spend({ unmeasured: this.totals.costUsd > 0 ? ["tokens"] : ["cost", "tokens"] });
  }

  #unbilled(tokens: Tokens): Spent | undefined {
    const unbilledUsd = hasTokens(tokens) ? priceOf(this.account.model(), tokens) : undefined;
    return unbilledUsd === undefined ? undefined : { unbilledUsd };
  }

  #estimate(isOneRequest: boolean): Spent | undefined {
    const tokens = this.#unpriced;
    if (!hasTokens(tokens)) return undefined;
    this.#unpriced = NO_TOKENS;
    const costUsd = priceOf(this.account.model(), tokens, isOneRequest);
    if (costUsd === undefined) return { unmeasured: ["cost"] };
    this.totals = { ...this.totals, advanceUsd: this.totals.advanceUsd + costUsd };
    return { costUsd, estimated: true };
  }
}

/** Input is all that the model read, from its cache too. */
export function tokensOf(reply: Json): Tokens {
  return tokensIn(dig(reply, "result", "usage"), { cacheIsApart: true });
}

/** Where an agent has each count, if not under the protocol's name. A dot names a field within a field. */
export interface TokenFields {
  input?: string;
  output?: string[];
  read?: string;
  written?: string;
  /** Its input leaves out what was read from the cache and written to it. */
  cacheIsApart?: boolean;
}

export function tokensIn(usage: unknown, fields: TokenFields = {}): Tokens {
  const {
    input = "inputTokens",
    output = ["outputTokens"],
    read = "cachedReadTokens",
    written = "cachedWriteTokens",
  } = fields;
  const sum = (...paths: string[]) => paths.reduce((all, path) => all + (numberAt(usage, ...path.split(".")) ?? 0), 0);
  const inputTokens = fields.cacheIsApart ? sum(input, read, written) : sum(input);
  return { inputTokens, outputTokens: sum(...output), cachedReadTokens: sum(read), cachedWriteTokens: sum(written) };
}

export function sumOfTokens(base: Tokens, more: PricedTokens, sign = 1): Tokens {
  return eachCount((count) => base[count] + sign * (more[count] ?? 0));
}

function eachCount(valueFor: (count: keyof Tokens) => number): Tokens {
  const counts = Object.keys(NO_TOKENS) as (keyof Tokens)[];
  return Object.fromEntries(counts.map((count) => [count, valueFor(count)])) as Tokens;
}

function hasTokens({ inputTokens, outputTokens }: Tokens): boolean {
  return inputTokens > 0 || outputTokens > 0;
}
