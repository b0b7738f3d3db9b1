import type { Clock } from "../../../../lifecycle/clock.js";
import { providerFailure } from "../../../../lifecycle/failures/describe.js";
import type { Failure, FailureKind } from "../../../../lifecycle/failures/failure.js";
import type { Watch, WatchedTurn } from "../../dialect.js";
import { dig, type Json, listAt, numberAt, textAt } from "../../json.js";
import { type ClaudeError, kindOf, retryText } from "./errors.js";
import { countTokens } from "./tokens.js";

/** The messages of Claude's own SDK that the adapter is asked to pass on. */
export const RAW_MESSAGES = [
  { type: "system", subtype: "api_retry" },
  { type: "rate_limit_event" },
  { type: "assistant" },
  { type: "result" },
];

const HOPELESS: FailureKind[] = ["auth", "billing", "model", "quota"];

/** Only what Claude itself marks as an error counts as one, so an answer may say anything about rate limits. */
export function watchMessages({ retries, meter }: WatchedTurn, clock: Clock, timeZone: string | undefined): Watch {
  const count = countTokens(meter);
  /** The error that Claude gave in place of the model's latest message. */
  let lastError: ClaudeError | undefined;
  /** When the subscription's limit lifts, if it has been reached. */
  let limitLiftsAt: number | undefined;

  function failureOf(source: string, error: ClaudeError, nextAttempt?: number): Failure {
    const kind = kindOf(error);
    const limited = limitLiftsAt !== undefined && (kind === "rate_limit" || kind === "quota");
    const known = limited ? { kind: "quota" as const, resetAt: limitLiftsAt } : { kind, resetAt: nextAttempt };
    return providerFailure({ source, text: error.text, at: clock.now(), timeZone, ...known });
  }

  function onRetry(retry: unknown): void {
    const cause = textAt(retry, "error");
    const status = numberAt(retry, "error_status");
    const delay = numberAt(retry, "retry_delay_ms") ?? 0;
    const next = clock.now() + delay;
    // A near attempt is only Claude's own back-off, and says nothing of when a limit resets.
    const far = delay > retries.patience;
    const failure = failureOf(
      "claude_retry",
      { cause, status, text: retryText(cause, status) },
      far ? next : undefined,
    );
    // The first retry is how Claude renews a login that has expired.
    const hopeless = HOPELESS.includes(failure.kind) && numberAt(retry, "attempt") !== 1;
    if (far || hopeless) retries.settle(failure);
    else retries.wait(failure, next);
  }

  return {
    onNotification(method, { message }) {
      if (method !== "_claude/sdkMessage") return;
      count(message);
      if (dig(message, "subtype") === "api_retry") onRetry(message);
      if (dig(message, "type") === "assistant") lastError = errorIn(message);
      if (dig(message, "type") === "rate_limit_event") limitLiftsAt = liftingOf(dig(message, "rate_limit_info"));
    },
    isErrorText: (update) => lastError !== undefined && textAt(update, "content", "text") === lastError.text,
    onReply(reply) {
      const error = reply.error ? (lastError ?? errorOfReply(reply)) : undefined;
      return error && failureOf("acp_error", error);
    },
  };
}

function errorIn(message: unknown): ClaudeError | undefined {
  const cause = textAt(message, "error");
  if (cause === undefined) return undefined;
  const texts = listAt(message, "message", "content").map((block) => textAt(block, "text") ?? "");
  return { cause, status: numberAt(message, "api_error_status"), text: texts.join("") };
}

function errorOfReply({ error }: Json): ClaudeError | undefined {
  const cause = textAt(error, "data", "errorKind");
  return cause === undefined ? undefined : { cause, status: undefined, text: textAt(error, "message") ?? "" };
}

/** A subscription that goes on with paid extra usage is not held up. */
function liftingOf(limit: unknown): number | undefined {
  const seconds = numberAt(limit, "resetsAt");
  const held = dig(limit, "status") === "rejected" && dig(limit, "isUsingOverage") !== true;
  return held && seconds !== undefined ? seconds * 1000 : undefined;
}
