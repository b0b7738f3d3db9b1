import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { classify } from "../../src/failures/classify.js";

const samples = readFileSync(new URL("../fixtures/opencode-stderr.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .filter((sample) => sample.kind);

test.each(samples)("OpenCode's line for $case is $kind", ({ line, kind, resetAt }) => {
  const text = JSON.parse(/error\.error(?:\.message)?=("(?:[^"\\]|\\.)*")/.exec(line)?.[1] ?? "");
  const at = Date.parse(/timestamp=(\S+)/.exec(line)?.[1] ?? "");
  expect(classify(text, at)).toEqual({ kind, resetAt: resetAt && Date.parse(resetAt) });
});

test.each([
  ["429 Quota exceeded for quota metric 'Requests per day'", "quota"],
  ["Your credit balance is too low to access the API", "billing"],
  ["Rate limit reached. Add a payment method at https://example.com/account/billing", "rate_limit"],
  ["exceeded retry limit, last status: 429", "rate_limit"],
  ['{"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}', "rate_limit"],
  ["invalid x-api-key", "auth"],
  ["API key not valid. Please pass a valid API key.", "auth"],
  ["Authentication required", "auth"],
  ["HTTP 401", "auth"],
  ["ProviderModelNotFoundError", "model"],
  ["models/gemini-9 is not found for API version v1beta", "model"],
  ["Selected model is at capacity", "overloaded"],
  ["We're currently experiencing high demand", "overloaded"],
  ["API Error: 529", "overloaded"],
  ["getaddrinfo ENOTFOUND provider.invalid", "network"],
  ["Codex ran out of room in the model's context window", "context_overflow"],
  ["prompt is too long: 201429 tokens > 200000 maximum", "context_overflow"],
  ["Blocked by the content filter", "refusal"],
  ["TypeError: x is not a function at agent.js:429:401", "unknown"],
  ["Too many tokens, please wait before trying again.", "rate_limit"],
  ["Too many tokens per day, please wait before trying again.", "quota"],
  ["The security token included in the request is expired", "auth"],
  ["429 Quota exceeded for generate_content_requests_per_minute_per_project", "rate_limit"],
  ["429 Rate limit exceeded: free-models-per-day", "quota"],
  ["You have no quota", "quota"],
  ["Your request exceeded model token limit: 262144 (requested: 270000)", "context_overflow"],
  ["429 余额不足，请充值", "billing"],
  ["You have used up today's free usage", "quota"],
  ["cp: error writing 'a.txt': Disk quota exceeded", "unknown"],
  ["EDQUOT: quota exceeded, write", "unknown"],
  ["Quota exceeded (os error 122)", "unknown"],
  ["调用没有成功，状态码：403", "auth"],
  ["上游返回错误代码 429", "rate_limit"],
  ["已处理 500 个文件", "unknown"],
  ["The model didn't return any message this time", "empty"],
  ["Got an empty response from the LLM", "empty"],
  ["The model gave no answer (HTTP 503)", "overloaded"],
  ["The build script produced no output", "unknown"],
  ["Processed 500 files", "unknown"],
  ["", "unknown"],
])("%j is %s", (text, kind) => {
  expect(classify(text, 0)).toStrictEqual({ kind });
});

test.each([
  ["Please try again in 20s.", 20_000],
  ["Please try again in 1m30.5s.", 90_500],
  ["retry after 250ms", 250],
  ["Retry after 3 seconds", 3000],
  ["Resets in 2 days, 3 hours and 1 minute", 183_660_000],
  ["Your quota will reset after 1h2m3s", 3_723_000],
  ["Try again in about an hour", 3_600_000],
  ["Come back in 3h 47m", 13_620_000],
  ["Retry-After: 120", 120_000],
  ['"retryDelay": "7s"', 7000],
  ["Do not retry in parallel. Wait 5 min.", 300_000],
  ["5-hour limit, failed after 3 attempts in 20s", undefined],
  ["Resets in 2 months", undefined],
  ["retry after 3 attempts", undefined],
  ["try again in a moment", undefined],
])("%j names a wait of %s ms", (text, wait) => {
  expect(classify(text, 1000).resetAt).toBe(wait && 1000 + wait);
});

test.each(["model ", "retry in 1", "exceeded ", "1", " ", "resets 99pm "])(
  "a megabyte of %j does not hang",
  (piece) => {
    expect(classify(piece.repeat(1_000_000 / piece.length), 0).kind).toBe("unknown");
  },
);
