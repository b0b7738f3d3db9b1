import { expect, test } from "vitest";
import { fail, failureOf, providerFailure } from "../../src/failures/describe.js";
import { RunFailure } from "../../src/failures/errors.js";

const at = Date.parse("2026-12-25T08:00:00Z");
const GO = "https://opencode.ai/workspace/wrk_01EXAMPLE/go";

test("a failure has a sanitized message, and its kind's hint unless it is given one", () => {
  expect(fail("auth", "bad key=abc")).toEqual({
    kind: "auth",
    message: "bad key=[redacted]",
    hint: "Sign in with the agent's own command, or check its API key.",
  });
  expect(fail("launch", "\n", "Install it.")).toEqual({
    kind: "launch",
    message: "No reason was given.",
    hint: "Install it.",
  });
});

test("a RunFailure keeps its failure, and anything else thrown is classified", () => {
  const failure = fail("crashed", "rate limit");
  expect(failureOf(new RunFailure(failure))).toBe(failure);
  expect(failureOf(new Error("Rate limit"))).toMatchObject({ kind: "rate_limit", message: "Rate limit" });
  expect(failureOf(42)).toMatchObject({ kind: "unknown", message: "42" });
});

test("a provider's record holds the safe fields and no others", () => {
  const text = `Usage limit reached. Resets in 2h. ${GO}`;
  const failure = providerFailure({ source: "opencode_stderr", text, at, providerId: "mock", modelId: "m1" });
  expect(failure.kind).toBe("quota");
  expect(failure.provider).toStrictEqual({
    source: "opencode_stderr",
    providerId: "mock",
    modelId: "m1",
    message: "Usage limit reached. Resets in 2h. [url]",
    occurredAt: "2026-12-25T08:00:00.000Z",
    resetAt: "2026-12-25T10:00:00.000Z",
    remediationUrl: GO,
  });
});

test("what is unknown, or is no possible time, is absent from the record", () => {
  expect(providerFailure({ source: "acp_error", text: "No", at, resetAt: 1e20 }).provider).toStrictEqual({
    source: "acp_error",
    message: "No",
    occurredAt: "2026-12-25T08:00:00.000Z",
  });
});

test("a kind and a reset that are known outrank the text", () => {
  expect(
    providerFailure({ source: "acp_error", text: "Rate limit, retry in 2s", at, kind: "quota", resetAt: at + 60_000 }),
  ).toMatchObject({ kind: "quota", provider: { resetAt: "2026-12-25T08:01:00.000Z" } });
});

test.each([
  [GO, GO],
  [`(${GO}).`, GO],
  [`${GO}?key=abc`, undefined],
  [`${GO}/more`, undefined],
  [`${GO}.example.com`, undefined],
  [`https://example.com/?next=${GO}`, undefined],
  [GO.replace("https", "http"), undefined],
  [GO.replace(".ai", ".ai.example.com"), undefined],
])("the link %s gives the remediation URL %s", (link, expected) => {
  expect(providerFailure({ source: "acp_error", text: "No", at, link }).provider?.remediationUrl).toBe(expected);
});
