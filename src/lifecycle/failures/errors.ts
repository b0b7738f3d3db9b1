import type { Failure } from "./failure.js";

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

/** Thrown inside a driver to fail the run with a known cause. */
export class RunFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as "ENOENT". */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
