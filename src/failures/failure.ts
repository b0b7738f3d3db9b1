export type FailureKind =
  | "quota"
  | "rate_limit"
  | "billing"
  | "auth"
  | "model"
  | "overloaded"
  | "network"
  | "context_overflow"
  | "refusal"
  | "truncated"
  | "empty"
  | "denied"
  | "invalid_output"
  | "check"
  | "review"
  | "blocked"
  | "launch"
  | "crashed"
  | "protocol"
  | "timeout"
  | "stalled"
  | "budget"
  | "interrupted"
  | "unknown";

const OF_THE_PROVIDER: FailureKind[] = ["quota", "rate_limit", "billing", "auth", "model", "overloaded", "network"];

/** The failures that are the agent's or its provider's, and not the task's. */
export const NOT_THE_TASK: FailureKind[] = [...OF_THE_PROVIDER, "launch", "stalled"];

/** The hint of a child that can never run again. No surface offers to resume it. */
export const START_ANEW = "Start a new child. `brood logs` still shows what this one did.";

/** Why a run failed. Every string in it is safe to store, log and show. */
export interface Failure {
  kind: FailureKind;
  /** Sanitized, at most 2,048 bytes. */
  message: string;
  /** What the user can do about it. */
  hint?: string;
  provider?: ProviderRecord;
}

/** What is safe to know of a model provider's error: these fields and no others. */
export interface ProviderRecord {
  /** Where it was read: "opencode_stderr", "acp_error". */
  source: string;
  providerId?: string;
  modelId?: string;
  /** The provider's own words, sanitized. */
  message: string;
  occurredAt: string;
  resetAt?: string;
  /** Only ever https://opencode.ai/workspace/<id>/go. */
  remediationUrl?: string;
}
