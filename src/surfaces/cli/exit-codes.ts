import type { BroodError, ErrorCode, FailureKind, Report } from "../../lifecycle/index.js";
import { isLeft } from "./view/merges.js";

export const EXIT_CODES = {
  failed: 1,
  usage: 2,
  timedOut: 3,
  notFound: 4,
  tryLater: 75,
  waitTimedOut: 124,
  cancelled: 130,
} as const;

const OF_FAILURE: Partial<Record<FailureKind, number>> = {
  timeout: EXIT_CODES.timedOut,
  quota: EXIT_CODES.tryLater,
  rate_limit: EXIT_CODES.tryLater,
};

const OF_ERROR: Record<ErrorCode, number> = {
  usage: EXIT_CODES.usage,
  refused: EXIT_CODES.usage,
  not_found: EXIT_CODES.notFound,
  unavailable: EXIT_CODES.failed,
};

export function exitCodeOfReport(report: Report): number {
  if (report.state === "completed") return report.merge && isLeft(report.merge) ? EXIT_CODES.failed : 0;
  if (report.state === "cancelled") return EXIT_CODES.cancelled;
  return OF_FAILURE[report.error.kind] ?? EXIT_CODES.failed;
}

/** By its name, since the servers' bundle has a BroodError class of its own. */
export function exitCodeOfError(error: unknown): number {
  return error instanceof Error && error.name === "BroodError"
    ? OF_ERROR[(error as BroodError).code]
    : EXIT_CODES.failed;
}
