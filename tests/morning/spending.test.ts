import { expect, test } from "vitest";
import { formatJobSpending } from "../../src/format.js";

test("a part of a job that has no cost at all is given in tokens alone", () => {
  expect(formatJobSpending({ usage: { inputTokens: 10 }, uncounted: ["author"] })).toBe("10 tokens");
});
