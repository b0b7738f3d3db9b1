import { RequestError } from "@agentclientprotocol/sdk";
import { classify, type Failure, fail, providerFailure } from "../../lifecycle/index.js";
import { dig, type Json, numberAt, textAt } from "./json.js";

const AUTH_REQUIRED = -32000;

/** What else was seen of the turn. */
interface TurnFacts {
  now: number;
  acted: boolean;
  /** A permission was denied, and the agent has said nothing since. */
  endedByDenial: boolean;
  /** The provider's last failure, if the agent has made no progress since. */
  retries: Failure | undefined;
}

/** Why the reply to a prompt is no success, if it is none. `end_turn` alone proves nothing. */
export function failureOfReply(reply: Json, { now, acted, endedByDenial, retries }: TurnFacts): Failure | undefined {
  if (reply.error) {
    const failure = failureOfError(reply.error, now);
    return retries && [retries.kind, "unknown"].includes(failure.kind) ? retries : failure;
  }
  const stopReason = dig(reply, "result", "stopReason");
  switch (stopReason) {
    case "end_turn":
    case "cancelled":
      if (endedByDenial) return fail("denied", "The agent stopped when a permission was denied.");
      if (retries) return retries;
      if (stopReason === "cancelled") return fail("unknown", "The agent cancelled its own turn.");
      return acted ? undefined : fail("empty", "The agent ended its turn without saying or doing anything.");
    case "refusal":
      return fail("refusal", "The model refused to go on.");
    case "max_tokens":
      return fail("truncated", "The answer was cut off at the model's token limit.");
    case "max_turn_requests":
      return fail("truncated", "The agent reached its limit of model requests for one turn.");
    default:
      return fail("protocol", `The agent ended its turn with the unknown stop reason ${JSON.stringify(stopReason)}.`);
  }
}

/** A JSON-RPC error. The words that matter are as often in its `data` as in its message. */
export function failureOfError(error: unknown, at: number): Failure {
  const message = textAt(error, "message") ?? "The agent answered with an error.";
  const detail = textAt(error, "data") ?? textAt(error, "data", "details") ?? textAt(error, "data", "message");
  const text = detail && !message.includes(detail) ? `${message}: ${detail}` : message;
  const needsLogin = numberAt(error, "code") === AUTH_REQUIRED && classify(text, at).kind === "unknown";
  return providerFailure({ source: "acp_error", text, at, ...(needsLogin && { kind: "auth" }) });
}

/** For a request's `catch`: gives the agent's error as a value, and throws any other, such as a lost connection. */
export function refusal(error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  throw error;
}
