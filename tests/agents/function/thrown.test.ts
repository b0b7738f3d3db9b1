import { readFileSync } from "node:fs";
import { constants } from "node:os";
import { APICallError, RetryError } from "ai";
import { expect, test } from "vitest";
import { failureOfThrow } from "../../../src/agents/function/thrown.js";
import { defineAgent, RunFailure } from "../../../src/index.js";
import { world } from "../../support/world.js";

const AT = Date.parse("2026-12-25T08:00:00Z");
const errorWith = (fields: object, message = "Request failed"): Error => Object.assign(new Error(message), fields);
const throwing = (error: () => unknown) => defineAgent(async () => Promise.reject(error()));

function thrownBy(act: () => unknown): unknown {
  try {
    return act();
  } catch (error) {
    return error;
  }
}

const quotaOfDisk = errorWith({ code: "EDQUOT", syscall: "write" }, "disk quota exceeded");
const callError = new APICallError({
  message: "Failed",
  url: "http://localhost",
  requestBodyValues: {},
  statusCode: 429,
  responseHeaders: { "retry-after": "30" },
});

test.each([
  ["EDQUOT", quotaOfDisk],
  ["EDQUOT", errorWith({ code: "UNKNOWN", errno: -constants.errno.EDQUOT }, "UNKNOWN: unknown error, write")],
  ["EDQUOT", new Error("Could not save", { cause: quotaOfDisk })],
  ["ENOENT", thrownBy(() => readFileSync("/no/such/rate-limit.json"))],
  ["EAGAIN", errorWith({ code: "EAGAIN" }, "resource temporarily unavailable")],
  ["ETIMEDOUT", errorWith({ code: "ETIMEDOUT", syscall: "spawnSync make" }, "spawnSync make ETIMEDOUT")],
  ["rateLimit", thrownBy(() => JSON.parse("null").rateLimit)],
  ["HTTP 404", errorWith({ status: 404 }, "No such issue")],
  ["make", errorWith({ status: 2 }, "Command failed: make")],
  ["left: 3", Object.assign(Object.create(null), { left: 3 })],
  ["undefined", undefined],
])("what is not a provider's error (%#) is unknown, and names %s", (cause, error) => {
  const failure = failureOfThrow(error, AT);
  expect(failure).toMatchObject({ kind: "unknown", message: expect.stringContaining(cause) });
  expect(failure).not.toHaveProperty("provider");
});

test.each([
  ["status", errorWith({ status: 429 }), "rate_limit"],
  ["a plain object", { statusCode: 401, message: "No" }, "auth"],
  ["Headers", errorWith({ status: 429, headers: new Headers({ "retry-after": "7" }) }), "rate_limit", 7],
  [
    "milliseconds",
    errorWith({ status: 429, headers: { "retry-after": "2", "retry-after-ms": "1500" } }),
    "rate_limit",
    1.5,
  ],
  ["a date", errorWith({ status: 503, headers: { "Retry-After": "Fri, 25 Dec 2026 08:01:00 GMT" } }), "overloaded", 60],
  ["OpenAI's code", errorWith({ status: 429, code: "insufficient_quota" }), "quota"],
  ["OpenAI's 400", errorWith({ status: 400, code: "context_length_exceeded" }), "context_overflow"],
  ["Anthropic's stream", errorWith({ error: { type: "error", error: { type: "overloaded_error" } } }), "overloaded"],
  ["Anthropic's 404", errorWith({ status: 404, error: { error: { message: "model: none" } } }), "model"],
  [
    "Vercel's retries",
    new RetryError({ message: "No", reason: "maxRetriesExceeded", errors: [callError] }),
    "rate_limit",
    30,
  ],
  ["AWS's status", errorWith({ $metadata: { httpStatusCode: 503 } }), "overloaded"],
  ["AWS's name", errorWith({ name: "ThrottlingException", $metadata: { httpStatusCode: 400 } }), "rate_limit"],
  ["axios", errorWith({ response: { status: 429, headers: { "retry-after": 9 } } }), "rate_limit", 9],
  ["a Response", new Response(null, { status: 402 }), "billing"],
  ["a cause", new Error("Step 2 failed", { cause: errorWith({ status: 429 }) }), "rate_limit"],
  ["a socket", new Error("No", { cause: new AggregateError([errorWith({ code: "ECONNREFUSED" })]) }), "network"],
])("an SDK's error with bland words is known by %s", (_, error, kind, seconds?: number) => {
  const failure = failureOfThrow(error, AT);
  expect(failure.kind).toBe(kind);
  expect(failure.provider?.resetAt).toBe(seconds && new Date(AT + seconds * 1000).toISOString());
});

test("a RunFailure keeps its kind and hint whatever its words say, and is made safe to show", () => {
  const error = new RunFailure("check", "Rate limit, key=abc\x1b[2J", { hint: "Ask\x1b[2J again." });
  const failure = { kind: "check", message: "Rate limit, key=[redacted]", hint: "Ask again." };
  expect(failureOfThrow(error, AT)).toStrictEqual(failure);
  expect(failureOfThrow(new Error("A tool failed", { cause: error }), AT)).toStrictEqual(failure);
});

test("a RunFailure passes on a child's failure with its reset", () => {
  const failure = failureOfThrow(callError, AT);
  expect(failureOfThrow(new RunFailure(failure), AT)).toStrictEqual(failure);
});

test("a RunFailure of no known kind says so, and where it was thrown", () => {
  expect(failureOfThrow(new RunFailure(JSON.parse('"qouta"'), "Spent."), AT)).toMatchObject({
    kind: "unknown",
    message: "Spent. ('qouta' is not a kind of failure.)",
    hint: expect.stringContaining("thrown.test.ts"),
  });
});

test("a stated limit and an SDK's are parked until their resets, and a disk's quota is not", async () => {
  const agents = {
    stated: throwing(() => new RunFailure("quota", "Spent.", { resetAt: new Date(clock.now() + 5000) })),
    sdk: throwing(() => callError),
    disk: throwing(() => quotaOfDisk),
  };
  const { brood, clock } = await world({ agents, onLimit: "wait" });
  for (const [agent, wait] of Object.entries({ stated: 5000, sdk: 30_000 })) {
    const child = await brood.spawn({ agent, prompt: "go" });
    const until = new Date(clock.now() + wait).toISOString();
    await expect.poll(async () => (await child.show()).waiting).toMatchObject({ on: "provider", until });
  }
  const { error } = await (await brood.spawn({ agent: "disk", prompt: "go" })).wait();
  expect(error).toMatchObject({ kind: "unknown", hint: expect.stringContaining("disk quota") });
});

test.each([
  ["auth", "completed"],
  ["refusal", "failed"],
] as const)("with a fallback, a run that throws a RunFailure of kind %s ends as %s", async (kind, state) => {
  const agents = { first: throwing(() => new RunFailure(kind, "Overloaded")), spare: defineAgent(async () => "Done") };
  const { brood } = await world({ agents });
  expect((await (await brood.spawn({ agent: "first", prompt: "go", fallback: ["spare"] })).wait()).state).toBe(state);
});
