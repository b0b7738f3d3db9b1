import type { RunContext } from "../../../../lifecycle/driver.js";
import { providerFailure } from "../../../../lifecycle/failures/describe.js";
import type { Failure, FailureKind } from "../../../../lifecycle/failures/failure.js";
import { sanitize } from "../../../../lifecycle/failures/sanitize.js";
import type { Watch, WatchedTurn } from "../../dialect.js";
import { dig, isRecord, numberAt, textAt } from "../../json.js";

/** By `codexErrorInfo`, where that is a word. The other words tell no more than the text does. */
const KINDS = new Map<unknown, FailureKind>([
  ["usageLimitExceeded", "quota"],
  ["rateLimitExceeded", "rate_limit"],
  ["contextWindowExceeded", "context_overflow"],
  ["serverOverloaded", "overloaded"],
  ["internalServerError", "overloaded"],
  ["unauthorized", "auth"],
  ["cyberPolicy", "refusal"],
  ["misalignmentPolicyViolation", "refusal"],
]);

/** Codex tries these again too, to no end. */
const HOPELESS: FailureKind[] = ["quota", "billing", "auth", "model"];
const LONGEST_ERROR = 64_000;
const NOTICE = /^(?:Warning: |Config warning: |\*Context compacted)/;

/**
 * A failed turn sets the thread's status to `systemError`, says the error as if it were an answer, and mostly ends
 * with `end_turn`. Only that status makes a text an error, so an answer may say what it likes.
 */
export function watchThread({ turn, retries }: WatchedTurn, context: RunContext, timeZone: string | undefined): Watch {
  let failed = false;
  let lastWords = "";

  function failureOf(source: string, text: string, info?: unknown): Failure {
    const status = isRecord(info) ? numberAt(Object.values(info)[0], "httpStatusCode") : undefined;
    return providerFailure({ source, text, at: context.clock.now(), kind: KINDS.get(info), status, timeZone });
  }

  function onRetry(error: unknown): void {
    const text = textAt(error, "additionalDetails") ?? textAt(error, "message") ?? "";
    const failure = failureOf("codex_retry", text, dig(error, "codexErrorInfo"));
    if (HOPELESS.includes(failure.kind)) retries.settle(failure);
    else retries.wait(failure);
  }

  return {
    onNotification(_, { update }) {
      const status = textAt(update, "_meta", "codex", "threadStatus", "type");
      if (status === "systemError" || status === "active") failed = status === "systemError";
      const error = dig(update, "_meta", "codex", "error");
      if (dig(error, "willRetry") === true) onRetry(error);
      const text = adaptersText(update) ?? "";
      if (NOTICE.test(text)) context.record({ kind: "notice", text: sanitize(text) });
      else if (failed && lastWords.length < LONGEST_ERROR) lastWords += text;
    },
    isErrorText(update) {
      const text = adaptersText(update);
      return text !== undefined && (failed || turn.result !== undefined || NOTICE.test(text));
    },
    onReply(reply) {
      const data = dig(reply, "error", "data");
      const info = dig(data, "codexErrorInfo");
      if (info) return failureOf("acp_error", textAt(data, "message") ?? lastWords, info);
      if (!failed || reply.error) return undefined;
      const failure = failureOf("codex_status", lastWords.trim() || "Codex ended its turn with an error.");
      // The last error comes as words alone, but the attempts before it came with their status.
      return failure.kind === "unknown" ? (retries.latest ?? failure) : failure;
    },
  };
}

/** What the model says always has a `messageId`. What the adapter adds has none. */
function adaptersText(update: unknown): string | undefined {
  if (dig(update, "sessionUpdate") !== "agent_message_chunk" || dig(update, "messageId")) return undefined;
  return textAt(update, "content", "text");
}
