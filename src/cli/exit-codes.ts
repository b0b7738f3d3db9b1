import type { BroodError, ErrorCode } from "../failures/errors.js";
import type { FailureKind } from "../failures/failure.js";
import type { Report } from "../lifecycle/records.js";

export const exitCodes = {
  failed: 1,
  usage: 2,
  timedOut: 3,
  notFound: 4,
  tryLater: 75,
  waitTimedOut: 124,
  cancelled: 130,
} as const;

const ofFailure: Partial<Record<FailureKind, number>> = {
  timeout: exitCodes.timedOut,
  quota: exitCodes.tryLater,
  rate_limit: exitCodes.tryLater,
};

const ofError: Record<ErrorCode, number> = {
  usage: exitCodes.usage,
  refused: exitCodes.usage,
  not_found: exitCodes.notFound,
  unavailable: exitCodes.failed,
};

export function exitCodeOfReport(report: Report): number {
  if (report.state === "completed") return 0;
  if (report.state === "cancelled") return exitCodes.cancelled;
  return ofFailure[report.error.kind] ?? exitCodes.failed;
}

/** By its name, since the servers' bundle has a BroodError class of its own. */
export function exitCodeOfError(error: unknown): number {
  return error instanceof Error && error.name === "BroodError" ? ofError[(error as BroodError).code] : exitCodes.failed;
}
