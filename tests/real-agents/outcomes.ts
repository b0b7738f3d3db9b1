import type { FailureKind } from "../../src/lifecycle/index.js";

type Outcome = "completed" | "cancelled" | FailureKind;

/** How each case of the matrix ends. The matrix holds every agent to this, and the docs' table is made from it. */
export const OUTCOMES = {
  "an answer": "completed",
  "an edit": "completed",
  "a denied edit, with nothing said after it": "denied",
  "a cancel during a shell command": "cancelled",
  "a follow-up after the daemon has stopped": "completed",
  "a fork": "completed",
  "a usage limit": "quota",
  "a short 429": "completed",
  "a lasting 500": "overloaded",
  "a bad key": "auth",
  "a context overflow": "context_overflow",
  "a silent provider": "stalled",
  "a command left running, which is then ended": "completed",
} satisfies Record<string, Outcome>;

export type Case = keyof typeof OUTCOMES;

/** Qwen Code gives no sign while it waits to try again. */
const EXCEPTIONS: Record<string, Partial<Record<Case, Outcome>>> = {
  qwen: { "a usage limit": "stalled", "a lasting 500": "stalled" },
};

export function outcomeOf(agent: string, name: Case): Outcome {
  return EXCEPTIONS[agent]?.[name] ?? OUTCOMES[name];
}
