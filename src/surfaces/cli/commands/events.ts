import { InvalidArgumentError } from "commander";
import { oneLine } from "../../../failures/printable.js";
import type { Event } from "../../../features/events/index.js";
import { formatTime, waitingPhrase } from "../../../format.js";
import { eventPages } from "../../../supervisor/daemon/event-pages.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { print, printJson, stdout } from "../output.js";
import { clip } from "../view/text.js";

type Options = JsonOptions<{ after?: number; follow?: boolean; job?: string }>;

export const eventsCommand = new BroodCommand("events", "print what has happened, or follow it")
  .description("Print the stored events in order: starts, waits, requests, ends and merges. It takes from no inbox.")
  .option("--after <seq>", "only those after the event with this number", seq)
  .option("-f, --follow", "go on as they happen; without --after, print only new ones")
  .option("--job <name>", "only those of this job")
  .json()
  .examples("brood events --follow", "brood events --after 120 --follow --json")
  .linkedAction(async (link, { follow, after = follow ? undefined : 0, job, json }: Options) => {
    for await (const { events } of eventPages((request) => link.ask("events", request), { after, job, wait: follow })) {
      await (json ? printJson(events) : print(events.map(lineOf).join("\n")));
    }
  });

function seq(typed: string): number {
  if (/^\d{1,15}$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError("Expected an event's seq, or 0 for all.");
}

function lineOf(event: Event): string {
  const cells = [`${event.seq}`, formatTime(event.at), event.child ?? event.job ?? "", event.type, detailOf(event)];
  return clip(cells.map(oneLine).join("  "), stdout.columns);
}

function detailOf(event: Event): string {
  switch (event.type) {
    case "started":
      return `run ${event.run}`;
    case "waiting":
      return waitingPhrase(event.waiting);
    case "request":
      return `${event.request.id}: ${event.request.asks}`;
    case "answered":
      return `${event.request.id}: ${event.outcome}`;
    case "ended":
      if (event.report.state !== "failed") return event.report.state;
      return `failed (${event.report.error.kind}): ${event.report.error.message}`;
    case "merge":
      return event.merge.state;
    case "task":
      return `${event.task.key}: ${event.task.outcome}`;
    case "paused":
      return event.reason;
    case "pull-request":
      return [event.url, event.note].filter(Boolean).join(" ");
    case "job": {
      const { completed, failed, cancelled, merged } = event.summary;
      return `${completed} completed, ${failed} failed, ${cancelled} cancelled, ${merged} merged`;
    }
  }
}
