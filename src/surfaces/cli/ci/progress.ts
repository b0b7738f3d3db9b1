import { isCi } from "../../../config/ci.js";
import { oneLine } from "../../../failures/printable.js";
import { formatDuration, formatUsage, waitingPhrase } from "../../../format.js";
import type { Child } from "../../../records.js";
import { isOfChild, type Link } from "../daemon-link.js";
import { isWatched } from "../live/foreground.js";
import { tell } from "../output.js";
import { label } from "../view/children.js";

const PAUSE_MS = 30_000;

/** In CI, says how things stand, at once and then now and then, until the function that it returns is called. */
export function logProgress(describe: () => Promise<string>): () => void {
  if (!isCi(process.env) || isOfChild() || isWatched()) return () => undefined;
  const began = performance.now();
  let stopped = false;
  async function log(): Promise<void> {
    // Whatever breaks this breaks the command's wait too, which reports it.
    const [line] = await Promise.allSettled([describe()]);
    if (stopped || line.status === "rejected") return;
    tell(`[${formatDuration(performance.now() - began)}] ${oneLine(line.value)}`);
  }
  const timers = [setTimeout(log).unref(), setInterval(log, PAUSE_MS).unref()];
  return () => {
    stopped = true;
    for (const timer of timers) clearTimeout(timer);
  };
}

/** `logProgress`, of the children that a command waits for. */
export function logChildren(link: Link, ids: string[]): () => void {
  const awaited = new Set(ids);
  return logProgress(async () => {
    const { children } = await link.ask("list", {});
    const live = children.filter(({ id }) => awaited.has(id));
    return awaited.size === 1 && live[0] ? lineOfOne(live[0]) : lineOfMany(live, awaited.size);
  });
}

function lineOfOne(child: Child): string {
  const spent = formatUsage(child.treeUsage ?? child.usage);
  return [`${label(child)} is ${activityOf(child)}`, spent].filter(Boolean).join(" · ");
}

function lineOfMany(live: Child[], total: number): string {
  const counts = new Map<string, number>();
  for (const activity of live.map(activityOf)) counts.set(activity, (counts.get(activity) ?? 0) + 1);
  const doing = [...counts].map(([activity, count]) => `${count} ${activity}`);
  return [`${total - live.length} of ${total} ended`, ...doing].join(" · ");
}

function activityOf({ waiting }: Child): string {
  return waiting ? waitingPhrase({ on: waiting.on, gate: waiting.gate }) : "working";
}
