import { printable } from "../../src/failures/printable.js";
import { formatCost, formatDuration } from "../../src/format.js";
import { type Child, isLive, type TaskOutcome, type Usage } from "../../src/records.js";
import type { RunTimes } from "../../src/supervisor/api.js";
import type { IconName } from "./icon.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dateAndTime = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export function nameOf({ name, key, id }: Child): string {
  return printable(name ?? key ?? id);
}

const OF_OUTCOME: Record<TaskOutcome, IconName> = {
  waiting: "waiting",
  working: "working",
  completed: "completed",
  landed: "merged",
  unneeded: "completed",
  held: "asking",
  blocked: "failed",
  failed: "failed",
  cancelled: "cancelled",
  dropped: "cancelled",
};

export function outcomeIcon(outcome: TaskOutcome): IconName {
  return OF_OUTCOME[outcome];
}

/** A run that completed may have left work that was kept out, so an ended child goes by its outcome. */
export function statusIcon({ state, waiting }: Child, outcome?: TaskOutcome): IconName {
  if (!isLive(state)) return outcome ? outcomeIcon(outcome) : state;
  if (waiting) return waiting.request ? "asking" : "waiting";
  return "working";
}

/** What the daemon has written for anyone, with its times as this person reads them. */
export function withLocalTimes(text: string): string {
  return printable(text).replace(/\b\d{4}-\d\d-\d\dT[\d:.]{5,12}Z/g, (iso) => (Date.parse(iso) ? moment(iso) : iso));
}

/** "12.4K tokens · $0.31", without the parts that are not known. */
export function usageLabel({ inputTokens = 0, outputTokens = 0, costUsd, estimated }: Usage = {}): string {
  const tokens = inputTokens + outputTokens;
  return joinWithDots(
    tokens > 0 && `${compact.format(tokens)} tokens`,
    costUsd && formatCost(costUsd, 0.01, estimated),
  );
}

/** How long a run has worked. Nothing, while it is in the queue. */
export function elapsed({ workingSince, endedAt }: RunTimes): string {
  return workingSince ? formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(workingSince)) : "";
}

/** The time of day for today, and otherwise with the date. */
export function moment(iso: string): string {
  const then = new Date(iso);
  return (then.toDateString() === new Date().toDateString() ? timeOfDay : dateAndTime).format(then);
}

export function joinWithDots(...parts: (string | false | 0 | undefined)[]): string {
  return printable(parts.filter(Boolean).join(" · "));
}
