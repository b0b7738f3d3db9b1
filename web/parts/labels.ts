import { printable } from "../../src/lifecycle/failures/printable.js";
import { type Child, isLive, type Usage } from "../../src/lifecycle/records.js";
import type { RunTimes } from "../../src/supervisor/api.js";
import { span } from "../../src/surfaces/format.js";
import type { IconName } from "./icon.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function nameOf({ name, id }: Child): string {
  return printable(name ?? id);
}

export function moodOf({ state, waiting }: Child): IconName {
  if (!isLive(state)) return state;
  if (waiting) return waiting.on === "permission" ? "asking" : "waiting";
  return "working";
}

/** "12.4K tokens · $0.31", less what is not known. */
export function spending({ inputTokens = 0, outputTokens = 0, costUsd }: Usage = {}): string {
  const tokens = inputTokens + outputTokens;
  const cost = costUsd && `$${costUsd.toFixed(costUsd < 0.01 ? 4 : 2)}`;
  return dotted(tokens > 0 && `${compact.format(tokens)} tokens`, cost);
}

export function elapsed({ startedAt, endedAt }: RunTimes): string {
  return span((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
}

export function dotted(...parts: (string | false | 0 | undefined)[]): string {
  return printable(parts.filter(Boolean).join(" · "));
}
