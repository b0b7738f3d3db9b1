import { isoTime } from "../../lifecycle/clock.js";
import type { Lifecycle } from "../../lifecycle/lifecycle.js";
import type { ToolCall } from "../../lifecycle/records.js";
import type { ChildRow, Link, RunRow } from "../../lifecycle/store.js";
import type { Activity, RunTimes } from "../api.js";

const LINKS_LOOKED_AT = 24;
const GIST_CHARACTERS = 160;

/** How a child's current or last run is going, from the end of its transcript. */
export function activityOf({ store }: Lifecycle, { id, run }: ChildRow): Activity {
  const row = store.run(id, run);
  if (!row) throw new Error(`Child ${id} has no run ${run}.`);
  if (row.outcome?.state === "failed") return { ...timesOf(row), doing: gist(row.outcome.error.message) };
  if (row.endedAt !== undefined) return timesOf(row);
  const recent = store.links(id, Math.max(0, store.lastPosition(id) - LINKS_LOOKED_AT));
  const links = recent.filter((link) => link.run === run);
  const stalled = (links.at(-1)?.data as { stalled?: boolean } | undefined)?.stalled === true;
  const doing = doingOf(links.filter(({ kind }) => kind !== "notice"));
  return { ...timesOf(row), ...(doing && { doing: gist(doing) }), ...(stalled && { stalled }) };
}

export function timesOf({ startedAt, promotedAt, endedAt }: RunRow): RunTimes {
  return {
    startedAt: isoTime(startedAt),
    ...(promotedAt !== undefined && { promotedAt: isoTime(promotedAt) }),
    ...(endedAt !== undefined && { endedAt: isoTime(endedAt) }),
  };
}

function doingOf(links: Link[]): string | undefined {
  const last = links.at(-1);
  switch (last?.kind) {
    case "thought":
      return "Thinking";
    case "text":
      return "Writing";
    case "report":
      return "Reading a report";
    case "tool": {
      // A call's later messages hold only what has changed. A function agent's data can be anything.
      const callOf = (link: Link): Partial<ToolCall> => link.data ?? {};
      const titled = links.map(callOf).findLast((call) => call.title && call.toolCallId === callOf(last).toolCallId);
      return String(titled?.title ?? last.text ?? "Using a tool");
    }
    default:
      return undefined;
  }
}

function gist(text: string): string {
  return text.slice(0, GIST_CHARACTERS).replace(/\s+/g, " ");
}
