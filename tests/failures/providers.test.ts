import { expect, test } from "vitest";
import { providerFailure } from "../../src/failures/describe.js";

/** What providers say, retold. One that begins with a status is also tried with that status given apart. */
const TEXTS: Record<string, string[]> = {
  rate_limit: [
    "413 This request is too large for your tier on tokens per minute (TPM): 9000 of 6000",
    "Your team hit its max RPM of 3",
    "429 Some resource is exhausted (e.g. check quota)",
    "Quota exceeded: InputTokensPerModelPerMinute",
    "429 RateLimitReached: 10 per 60s for UserByModelByMinute",
    "The request rate of this account is above what we allow",
    "High concurrency on this key, so send fewer at once",
    "Under our fair use terms, the request frequency of this key is now limited",
    "We put a limit on how often this account may call",
    "并发数过高，请稍后再试",
    "429 Slow down. See https://example.com/docs/usage-limits",
  ],
  quota: [
    "429 This project is over its TPD rate limit",
    "429 RateLimitReached: 50 per 86400s for UserByModelByDay",
    "429 rate_limit_error: this key is at its 5-hour limit",
    "402 You used the whole premium request allowance of your plan",
    "403 Key limit exceeded (weekly limit)",
    "429 You are at your hourly usage limit; buy more credits to go on",
    "429 The daily call limit of this API is reached",
    "429 本周的使用上限已到",
  ],
  billing: [
    "429 exceeded_current_quota_error: we paused this account for insufficient balance",
    "402 You can only afford 12 tokens, so make a key with a higher monthly limit",
    "Prompt tokens limit exceeded: 9000 > 400",
    "403 Key limit exceeded (total limit)",
    "403 The payment for your plan is past due",
    "403 PERMISSION_DENIED, reason BILLING_DISABLED",
    "429 This project went over its monthly spending cap",
    "429 Your coding plan has expired",
    "429 rate_limit_error: for a context this long, extra usage is required",
    "403 This account is not active, since its team exceeded the current quota",
    "The account is suspended, so look at your billing details",
    "429 账户已欠费",
  ],
  auth: [
    "ExpiredTokenException",
    "The role dev is not authorized to call bedrock:InvokeModel",
    "We could not load any default credentials",
    "invalid_grant",
    "OAuth is not allowed for this team",
    "Access was refused for an invalid subscription key",
    "Authentication Fails for this user",
    "400 This organization was disabled",
    "403 This account is suspended",
    "Your location is not supported",
    "That API key is known to have leaked",
    "令牌已过期",
  ],
  model: [
    "403 AccessDeniedException: you don’t have access to the model you named",
    "That model identifier is invalid",
    "You cannot call it with on-demand throughput",
    "404 DeploymentNotFound",
    "No endpoints found that serve acme/large",
    "acme/large is not a valid model",
    "400 Model Not Exist",
    "The model `acme-1.5` has been deprecated",
    "500 This model requires more memory than the machine has",
    "429 Your plan does not include acme-5",
    "tiny:1b does not support tools",
  ],
  overloaded: [
    "429 RESOURCE_EXHAUSTED: there is no capacity for acme-3 now",
    "429 service_tier_capacity_exceeded",
    "429 Our engine is currently overloaded",
    "ServiceUnavailableException",
    "The server is busy",
    "Its runner process has terminated",
    "API Error: 524",
  ],
  context_overflow: [
    "A prompt token count of 140000 exceeds what we take, 128000",
    "The maximum prompt length is 8000, and yours is 9000",
    "Reduce the length of the messages and send them again",
    "413 request_too_large",
    "Prompt exceeds max length",
    "500 The input is longer than this model's context length",
  ],
  network: ["lookup api.invalid: no such host", "SELF_SIGNED_CERT: self-signed certificate", "UND_ERR_HEADERS_TIMEOUT"],
  refusal: [
    "400 Content Exists Risk",
    "403 The input was flagged by moderation",
    "ResponsibleAIPolicyViolation",
    "stream disconnected: we limited your use of acme-5 for now, over activity that looks like a cybersecurity risk",
    "403 Access is restricted for safety reasons",
  ],
  unknown: [
    "Internal error",
    "400 The parameter temperature is not supported with this model",
    "400 max_tokens must be at most 8192",
    "400 A tool_use block has no tool_result. See https://example.com/docs/rate-limits",
    "git: Permission denied (publickey)",
    "The daily report has no rows",
  ],
};

test.each(Object.entries(TEXTS))("each way to say %s is read as that, with no reset made up", (kind, texts) => {
  for (const text of texts) {
    for (const status of [undefined, Number.parseInt(text, 10) || undefined]) {
      const failure = providerFailure({ source: "acp_error", text, at: 0, status });
      expect.soft([failure.kind, failure.provider?.resetAt], `${text} (${status})`).toEqual([kind, undefined]);
    }
  }
});

test.each([
  ["429 Over the token rate limit of your tier. Retry after 86400 seconds.", "quota", 86_400_000],
  ["429 Too many requests. Try again in 3 days.", "quota", 259_200_000],
  ["429 Over the token rate limit of your tier. Retry after 60 seconds.", "rate_limit", 60_000],
  ["503 The service is busy. Try again in 1 day.", "overloaded", 86_400_000],
])("only a limit that takes a day or more to lift becomes a quota: %j is %s", (text, kind, wait) => {
  for (const status of [undefined, Number.parseInt(text, 10)]) {
    const failure = providerFailure({ source: "acp_error", text, at: 0, status });
    expect([failure.kind, failure.provider?.resetAt]).toEqual([kind, new Date(wait).toISOString()]);
  }
});
