import type { Failure, FailureKind } from "./failure.js";

/**
 * - `usage`: a wrong argument or setting
 * - `not_found`: no such child, or no such open request
 * - `refused`: a limit or a rule forbids it
 * - `unavailable`: the supervisor, its home or its daemon cannot be reached
 */
export type ErrorCode = "usage" | "not_found" | "refused" | "unavailable";

/** A call that could not be carried out. A run that fails is a report, never this. */
export class BroodError extends Error {
  override readonly name = "BroodError";

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Thrown by a function agent, or inside a driver, to fail the run with a known cause. */
export class RunFailure extends Error {
  override readonly name = "RunFailure";
  readonly failure: Failure;
  readonly resetAt: Date | number | undefined;

  /** `hint` says what the user can do about it, and `resetAt` when a limit lifts. */
  constructor(
    kind: FailureKind,
    message: string,
    options?: { hint?: string; resetAt?: Date | number; cause?: unknown },
  );
  /** Passes on a failure, such as the `error` of a child's report. */
  constructor(failure: Failure);
  constructor(
    what: FailureKind | Failure,
    message = "",
    options: { hint?: string; resetAt?: Date | number; cause?: unknown } = {},
  ) {
    const failure = typeof what === "object" ? what : { kind: what, message, hint: options.hint };
    super(failure.message, options);
    this.failure = failure;
    this.resetAt = options.resetAt;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as "ENOENT". */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
