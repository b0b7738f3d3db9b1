import { setMaxListeners } from "node:events";
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../../config/duration.js";
import { LONGEST_TIMER } from "../../../lifecycle/clock.js";
import { type Child, isLive, type Report } from "../../../lifecycle/records.js";
import type { Api } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { type Held, type Link, withLink } from "../daemon-link.js";
import { EXIT_CODES, exitCodeOfReport } from "../exit-codes.js";
import { print, stdout, tell } from "../output.js";
import { printReport } from "../print-report.js";
import { type Progress, quietProgress } from "../progress.js";
import { label } from "../view/children.js";
import { framed } from "../view/reports.js";

type Options = JsonOptions<{ any?: boolean; timeout?: number }>;

export const waitCommand = new BroodCommand("wait", "print children's reports when they end")
  .description("Print each child's report for its current or last run, in the order given.")
  .childArgument("<id...>")
  .option("--any", "print only the first report to arrive")
  .option("--timeout <duration>", "stop waiting after this long (exit 124); the children go on", milliseconds)
  .json()
  .examples("brood wait docs", "brood wait docs tests --any --timeout 5m")
  .action((ids: string[], options: Options) => withLink((link: Link) => wait(link, ids, options)));

async function wait(link: Link, ids: string[], options: Options): Promise<void> {
  const children = await findAll(link, ids);
  const { timeout = Number.POSITIVE_INFINITY } = options;
  const deadline = timeout <= LONGEST_TIMER ? AbortSignal.timeout(timeout) : new AbortController().signal;
  setMaxListeners(0, deadline);
  const live = children.filter((child: Child) => isLive(child.state));
  const watchers = live.map((child: Child) => quietProgress(link, child.id));
  try {
    const winner = options.any ? await firstToEnd(link, children, deadline) : undefined;
    if (options.any && !winner) return giveUp(children);
    const wanted = winner ? [winner] : children;
    // An ended child's report is owed however short the timeout is.
    const takes = wanted.map((child: Child) =>
      Promise.allSettled([take(link, child, winner || !isLive(child.state) ? undefined : deadline)]),
    );
    const late: Child[] = [];
    for (const [at, taking] of takes.entries()) {
      const [taken] = await taking;
      if (taken.status === "fulfilled") await deliver(taken.value, { ...options, headed: children.length > 1 });
      else if (taken.reason === deadline.reason) late.push(...wanted.slice(at, at + 1));
      else throw taken.reason;
    }
    if (late.length > 0) giveUp(late);
  } finally {
    await Promise.all(watchers.map((watcher: Progress) => watcher.close()));
  }
}

/** A mistyped id fails before anything is waited for, and a child named twice counts once. */
async function findAll(link: Link, ids: string[]): Promise<Child[]> {
  const shown = await Promise.all(ids.map((id: string) => link.ask("show", { id })));
  return [...new Map(shown.map(({ child }) => [child.id, child])).values()];
}

/** Only peeks, so that the losers' reports stay in the inbox. Undefined when the deadline comes first. */
async function firstToEnd(link: Link, children: Child[], deadline: AbortSignal): Promise<Child | undefined> {
  const peek = async (child: Child): Promise<Child> => {
    await link.ask("wait", { id: child.id, peek: true }, deadline);
    return child;
  };
  try {
    return children.find((child: Child) => !isLive(child.state)) ?? (await Promise.race(children.map(peek)));
  } catch (error) {
    if (error === deadline.reason) return undefined;
    throw error;
  }
}

function take(link: Link, { id }: Child, signal?: AbortSignal): Promise<Held<Report>> {
  // Only a foreground wait can give a Child.
  return link.take((api: Api) => api.wait({ id }, signal)) as Promise<Held<Report>>;
}

async function deliver({ value, acknowledge }: Held<Report>, options: Options & { headed: boolean }): Promise<void> {
  process.exitCode ||= exitCodeOfReport(value);
  await (options.headed && !options.json ? print(framed(value, stdout)) : printReport(value, options));
  await acknowledge();
}

function giveUp(late: Child[]): void {
  process.exitCode = EXIT_CODES.waitTimedOut;
  tell(`The wait timed out. Still going: ${late.map(label).join(", ")}.`);
}

function milliseconds(typed: string): number {
  const parsed = parseDuration(typed);
  if (parsed === undefined) throw new InvalidArgumentError("Expected a duration such as 90, 90s, 5m or 2h.");
  return parsed;
}
