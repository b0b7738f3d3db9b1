import { expect, test } from "vitest";
import { Meter, NO_USAGE, tokensOf } from "../../src/agents/acp/usage-meter.js";
import { priceOf } from "../../src/agents/prices.js";
import { type Spent, totalUsage } from "../../src/lifecycle/index.js";

const MILLION = 1_000_000;

test("cached input is priced as cached, and a sum of requests is not priced as one long request", () => {
  const usage = { inputTokens: MILLION, cachedReadTokens: 9 * MILLION, outputTokens: MILLION };
  expect(priceOf("gemini-2.5-pro", tokensOf({ result: { usage } }))).toBeCloseTo(1.25 + 9 * 0.125 + 10);
  expect(priceOf("gemini-2.5-pro", { inputTokens: MILLION }, true)).toBeCloseTo(2.5);
});

test.each(["gpt-5[high]", "openai/gpt-5", "proxy/openai/gpt-5", "gpt-5(openai)"])(
  "%s has the price of gpt-5",
  (model) => {
    expect(priceOf(model, { inputTokens: MILLION })).toBeCloseTo(1.25);
  },
);

test("a release that is newer than the prices has those of the one before it", () => {
  expect(priceOf("gemini-2.9-pro", { inputTokens: MILLION })).toBeCloseTo(1.25);
  expect(priceOf("heron-2.9-pro", { inputTokens: MILLION })).toBeUndefined();
});

test("a cost that is told after its tokens were priced is not spent twice", () => {
  const spent: Spent[] = [];
  const meter = new Meter(NO_USAGE, { spend: (each) => spent.push(each), model: () => "gpt-5", tellsNoCost: false });
  meter.setTurnTokens({ inputTokens: MILLION });
  meter.priceTheRest();
  meter.beginTurn();
  meter.setCost(2);
  expect(totalUsage(spent)).toEqual({ inputTokens: MILLION, costUsd: 2, estimated: true });
});
