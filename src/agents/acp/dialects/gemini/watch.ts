import { providerFailure } from "../../../../lifecycle/failures/describe.js";
import type { Failure, FailureKind } from "../../../../lifecycle/failures/failure.js";
import type { Launch, Watch, WatchedTurn } from "../../dialect.js";
import { dig, type Json, numberAt, textAt } from "../../json.js";

const RETRY = /^\[Retry \d+\/\d+\] (.*)\. Retrying in (\d+)s\.\.\.$/s;

/** What Gemini sometimes writes in place of the provider's error. */
const CODES = new Map<string, FailureKind>([
  ["QUOTA_EXCEEDED", "rate_limit"],
  ["SERVER_ERROR", "overloaded"],
  ["FETCH_FAILED", "network"],
  ["INCOMPLETE_JSON", "network"],
  ["NO_FINISH_REASON", "network"],
  ["MAX_TOKENS_EXCEEDED", "truncated"],
  ["SAFETY_BLOCKED", "refusal"],
  ["RECITATION_BLOCKED", "refusal"],
  ["OTHER_BLOCKED", "refusal"],
]);

/** The model had nothing to say, which is no fault of the provider's. */
const SILENCES = ["NO_RESPONSE_TEXT", "THINKING_ONLY_RESPONSE"];

/** Gemini tells of each retry in a thought. After the last attempt at a bad stream it answers `end_turn`. */
export function watchRetries({ retries }: WatchedTurn, { context, env }: Launch): Watch {
  const failureOf = (source: string, error: string, code?: number): Failure =>
    providerFailure({ source, ...readError(error, code), at: context.clock.now(), timeZone: env.TZ });

  return {
    onNotification(_, { update }) {
      const retry = retryIn(update);
      if (!retry || SILENCES.includes(retry.error)) return;
      const failure = failureOf("gemini_retry", retry.error);
      if (retry.delay > retries.patience) retries.settle(failure);
      else retries.wait(failure, context.clock.now() + retry.delay);
    },
    isErrorText: (update) =>
      retryIn(update) !== undefined || (thoughtIn(update) !== undefined && dig(update, "_meta", "retry") === true),
    onReply({ error }: Json) {
      const code = numberAt(error, "code") ?? 0;
      if (code < 400) return undefined;
      // It gives 500 to every error that has no status, an unknown model's too.
      const failure = failureOf("acp_error", textAt(error, "message") ?? "", code === 500 ? undefined : code);
      return failure.kind === "unknown" ? (retries.latest ?? failure) : failure;
    },
  };
}

function thoughtIn(update: unknown): string | undefined {
  return textAt(update, "sessionUpdate") === "agent_thought_chunk" ? textAt(update, "content", "text") : undefined;
}

/** A thought of the model's own starts with its subject in bold, so it cannot pass for this. */
function retryIn(update: unknown): { error: string; delay: number } | undefined {
  const [, error, seconds] = RETRY.exec(thoughtIn(update) ?? "") ?? [];
  return error === undefined ? undefined : { error, delay: Number(seconds) * 1000 };
}

/** An error can be the provider's whole JSON body, whose message can be another. */
function readError(text: string, status: number | undefined): { text: string; status?: number; kind?: FailureKind } {
  const error = dig(bodyIn(text), "error");
  const message = textAt(error, "message");
  if (message === undefined) return { text, status, kind: CODES.get(text) };
  return readError(message, numberAt(error, "code") ?? status);
}

function bodyIn(text: string): unknown {
  try {
    return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}
