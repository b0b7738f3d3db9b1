import { spelledOut } from "../../failures/printable.js";
import { printable, type Report } from "../../lifecycle/index.js";
import { type Job, type Outcomes, tallyOf } from "../../records.js";
import type { Event, Request } from "../events/index.js";

const LONGEST_QUOTE = 160;

/** One line for people, which ends with the command to type next. `name` is that of the event's child. */
export function messageFor(
  event: Extract<Event, { type: "request" | "ended" | "job" | "paused" | "pull-request" }>,
  name?: string,
): string {
  if (event.type === "job") return aboutJob(event.summary, event.outcomes);
  if (event.type === "paused" || event.type === "pull-request") {
    const reason = "note" in event ? event.note : event.reason;
    return `Job ${event.job} needs you: ${quote(reason.replace(/[()]/g, "").replaceAll(";", ","))}. Next: brood status --job ${event.job}`;
  }
  const who = `Child ${name ?? event.child}`;
  return event.type === "request" ? aboutRequest(who, event.request) : aboutReport(who, event.report);
}

function aboutRequest(who: string, { id, kind, asks }: Request): string {
  if (kind === "question") return `${who} asks ${quote(asks)}. Next: brood answer ${id} TEXT`;
  return `${who} needs permission for ${quote(asks)}. Next: brood requests, then brood approve ${id} or brood deny ${id}`;
}

function aboutReport(who: string, report: Report): string {
  const next = `Next: brood wait ${report.child}`;
  if (report.state === "failed") return `${who} failed with ${quote(report.error.message)}. ${next}`;
  if (report.outcome === "held" || report.outcome === "blocked") return `${who} is ${report.outcome}. ${next}`;
  return `${who} ${report.state === "cancelled" ? "was cancelled" : "completed"}. ${next}`;
}

function aboutJob({ name }: Job, outcomes: Outcomes = {}): string {
  return `Job ${name} has ended: ${tallyOf(outcomes)}. Next: brood status --job ${name}`;
}

/** People paste the line into JSON, AppleScript, markup and other shells, so no character that those obey is left. */
function quote(text: string): string {
  const named = (_: string, short?: string, long?: string): string => `U+${(short ?? long)?.toUpperCase()}`;
  const spelled = spelledOut(printable(text)).replace(/\\u(?:([\da-f]{4})|\{([\da-f]{5,6})\})/g, named);
  const line = spelled.replace(/\s+/g, " ").trim();
  const start = [...line.slice(0, 2 * LONGEST_QUOTE)].slice(0, LONGEST_QUOTE).join("");
  const harmless = start.replaceAll("'", "’").replace(/[^\p{L}\p{M}\p{N} .,:/?=+_’-]/gu, "·");
  return `“${harmless}${start === line ? "" : "…"}”`;
}
