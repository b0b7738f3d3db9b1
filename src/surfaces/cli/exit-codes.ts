import type { BroodError, ErrorCode, FailureKind, Report } from "../../lifecycle/index.js";
import { isLeft, isOver, type Task } from "../../records.js";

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

type Standing = Pick<Task, "outcome" | "next">;

/** A task that has landed is a success, whatever it was asked afterwards. `ofReport` tells why another is none. */
export function exitCodeOfTask({ outcome, next }: Standing, ofReport = 0, isToLand = false): number {
  if (isOver(outcome)) return 0;
  if (outcome === "completed") return isToLand && next ? EXIT_CODES.failed : 0;
  return ofReport || (outcome === "cancelled" ? EXIT_CODES.cancelled : EXIT_CODES.failed);
}

export function exitCodeOfReport(report: Report): number {
  // A cancel that comes while the branch is moving stops nothing.
  if (report.merge?.state === "merged" && report.outcome === "landed" && !report.next) return 0;
  if (report.state === "completed") return report.merge && isLeft(report.merge) ? EXIT_CODES.failed : 0;
  if (report.state === "cancelled") return EXIT_CODES.cancelled;
  return OF_FAILURE[report.error.kind] ?? EXIT_CODES.failed;
}

/** By its name, since the servers' bundle has a BroodError class of its own. */
export function exitCodeOfError(error: unknown): number {
  const isOurs = error instanceof Error && error.name === "BroodError";
  return isOurs ? OF_ERROR[(error as BroodError).code] : EXIT_CODES.failed;
}
