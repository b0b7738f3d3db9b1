import type { AgentApp, AgentRequestHandlersByMethod as Handlers } from "@agentclientprotocol/sdk";
import { type PromptResponse, RequestError, type StopReason } from "@agentclientprotocol/sdk";
import { BroodError, type Failure, type FailureKind, type Outcome } from "../../lifecycle/index.js";

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

/** What fails a run that nobody watches, and is a plain end of a turn to the person who does. */
const STOP_REASONS: Partial<Record<FailureKind, StopReason>> = {
  denied: "end_turn",
  refusal: "refusal",
  truncated: "max_tokens",
};

/** Answers a method. The SDK would call our refusals "Internal error", and editors show only an error's message. */
export function answer<Method extends keyof Handlers>(app: AgentApp, method: Method, handler: Handlers[Method]): void {
  const explaining = async (context: never): Promise<unknown> => {
    try {
      return await handler(context);
    } catch (error) {
      if (!(error instanceof BroodError)) throw error;
      throw new RequestError(error.code === "unavailable" ? INTERNAL_ERROR : INVALID_PARAMS, error.message);
    }
  };
  app.onRequest(method, explaining as Handlers[Method]);
}

/** Throws for a failure. A slash command may well end with nothing said. */
export function replyTo(prompt: string, outcome: Outcome): PromptResponse {
  if (outcome.state !== "failed") return { stopReason: outcome.state === "cancelled" ? "cancelled" : "end_turn" };
  const { error } = outcome;
  const stopReason = error.kind === "empty" && prompt.startsWith("/") ? "end_turn" : STOP_REASONS[error.kind];
  if (!stopReason) throw new RequestError(INTERNAL_ERROR, explain(error), error);
  return { stopReason };
}

export function explain({ message, hint, provider }: Failure): string {
  const style = { dateStyle: "medium", timeStyle: "long" } as const;
  const resetAt = provider?.resetAt && new Date(provider.resetAt).toLocaleString("en-GB", style);
  const resets = resetAt && `The limit resets at ${resetAt}.`;
  return [message, resets, hint, provider?.remediationUrl].filter(Boolean).join("\n");
}
