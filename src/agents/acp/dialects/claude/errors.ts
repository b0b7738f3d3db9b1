import { classify, kindOfStatus } from "../../../../lifecycle/failures/classify.js";
import type { FailureKind } from "../../../../lifecycle/failures/failure.js";

/** A provider's error, as Claude tells it. */
export interface ClaudeError {
  /** Claude's own word for the cause, such as "billing_error". */
  cause: string | undefined;
  status: number | undefined;
  text: string;
}

const CAUSES = new Map<string | undefined, FailureKind>([
  ["authentication_failed", "auth"],
  ["oauth_org_not_allowed", "auth"],
  ["verification_required", "auth"],
  ["cloud_credential_error", "auth"],
  ["billing_error", "billing"],
  ["account_on_hold", "billing"],
  ["model_not_found", "model"],
  ["overloaded", "overloaded"],
  ["max_output_tokens", "truncated"],
]);

/** By its cause, else its status, else its words. */
export function kindOf({ cause, status, text }: ClaudeError): FailureKind {
  // To Claude a usage limit is a rate limit too, and a lost connection is a server error.
  const told = CAUSES.get(cause) ?? kindOfStatus(cause === "rate_limit" ? 429 : (status ?? 0), text);
  const kind = told ?? classify(text, 0).kind;
  return kind === "unknown" && cause === "server_error" ? "overloaded" : kind;
}

/** The notice of a retry has none of the provider's words. */
export function retryText(cause: string | undefined, status: number | undefined): string {
  if (CAUSES.get(cause) === "auth") return "The provider refused the API key or the login.";
  return status === undefined ? "Could not connect to the provider." : `The provider answered with status ${status}.`;
}
