import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { providerFailure } from "../../src/failures/describe.js";

const at = Date.parse("2026-12-25T08:00:00Z");
const samples = readFileSync(new URL("../fixtures/failures.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(samples)("$agent: $text is $kind", ({ text, status, timeZone = "UTC", kind, resetAt }) => {
  const failure = providerFailure({ source: "acp_error", text, at, status, timeZone });
  expect({ kind: failure.kind, resetAt: failure.provider?.resetAt }).toEqual({ kind, resetAt });
});

test("with no zone given, a clock time is the system's", () => {
  const { provider } = providerFailure({ source: "acp_error", text: "Try again at Dec 26th, 2026 9:50 PM", at });
  expect(provider?.resetAt).toBe(new Date(2026, 11, 26, 21, 50).toISOString());
});
