import { setMaxListeners } from "node:events";
import { someOf } from "../../failures/some-of.js";
import { LONGEST_TIMER } from "../../lifecycle/clock.js";
import { type Child, isLive, type Report } from "../../records.js";
import type { Api } from "../../supervisor/api.js";
import { logChildren } from "./ci/progress.js";
import { StepSummary } from "./ci/step-summary.js";
import type { JsonOptions } from "./command.js";
import type { Held, Link } from "./daemon-link.js";
import { EXIT_CODES, exitCodeOfReport, exitCodeOfTask } from "./exit-codes.js";
import type { JobOption } from "./job-option.js";
import { print, stderr, stdout, tell } from "./output.js";
import { printReport } from "./print-report.js";
import { quietProgress } from "./progress.js";
import { label } from "./view/children.js";
import { jobLine, nextSteps, reasonLines } from "./view/jobs.js";
import { framed, titled } from "./view/reports.js";

const MOST_NAMED = 20;

export type WaitOptions = JsonOptions<JobOption & { any?: boolean; timeout?: number }>;

/** What `wait` and `retry` share: print each one's report, and then how their job stands. */
export async function waitFor(link: Link, children: Child[], options: WaitOptions): Promise<void> {
  const summary = new StepSummary();
  const stopLogging = logChildren(
    link,
    children.map(({ id }: Child) => id),
  );
  await printReports(link, children, options, summary).finally(stopLogging);
  await summary.write();
  if (options.job !== undefined && !options.json) await summarizeJob(link, options.job);
}

async function printReports(link: Link, children: Child[], options: WaitOptions, summary: StepSummary): Promise<void> {
  const { timeout = Number.POSITIVE_INFINITY } = options;
  const deadline = timeout <= LONGEST_TIMER ? AbortSignal.timeout(timeout) : new AbortController().signal;
  setMaxListeners(0, deadline);
  const live = children.filter((child: Child) => isLive(child.state));
  const watchers = await watchersOf(link, live, options);
  try {
    const winner = options.any ? await firstToEnd(link, children, deadline) : undefined;
    if (options.any && !winner) return giveUp(children, summary);
    const wanted = winner ? [winner] : children;
    // An ended child's report is owed however short the timeout is.
    const takes = wanted.map((child: Child) =>
      Promise.allSettled([take(link, child, options, winner || !isLive(child.state) ? undefined : deadline)]),
    );
    const headed = children.length > 1 || options.job !== undefined;
    const late: Child[] = [];
    for (const [at, taking] of takes.entries()) {
      const [taken] = await taking;
      if (taken.status === "fulfilled") summary.addReport(taken.value.value, wanted[at]?.name);
      if (taken.status === "fulfilled") await deliver(taken.value, wanted[at], { ...options, headed });
      else if (taken.reason === deadline.reason) late.push(...wanted.slice(at, at + 1));
      else throw taken.reason;
    }
    if (late.length > 0) giveUp(late, summary);
  } finally {
    await Promise.all(watchers.map((watcher) => watcher.close()));
  }
}

/** A job may have thousands live, so they share one. */
async function watchersOf(link: Link, live: Child[], { job }: WaitOptions): Promise<{ close(): Promise<unknown> }[]> {
  if (job === undefined) return live.map((child: Child) => quietProgress(link, child.id));
  const { MapProgress } = await import("./map/progress.js");
  return [
    new MapProgress(link, new Set(live.map(({ id }: Child) => id)), { completed: 0, failed: 0, cancelled: 0 }, false),
  ];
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

function take(link: Link, { id }: Child, { timeout }: WaitOptions, signal?: AbortSignal): Promise<Held<Report>> {
  // Only a foreground wait can give a Child.
  return link.take((api: Api) => api.wait({ id, settled: timeout === undefined }, signal)) as Promise<Held<Report>>;
}

async function deliver(
  { value, acknowledge }: Held<Report>,
  child: Child | undefined,
  options: WaitOptions & { headed: boolean },
): Promise<void> {
  const { outcome } = value;
  const code = exitCodeOfReport(value);
  process.exitCode ||= options.job !== undefined && outcome ? exitCodeOfTask({ outcome }, code) : code;
  if (options.json || !options.headed) await printReport(value, options);
  else if (child && options.job !== undefined) await print(titled(value, child.key ?? child.task, stdout));
  else await print(framed(value, stdout));
  await acknowledge();
}

function giveUp(late: Child[], summary: StepSummary): void {
  for (const child of late) summary.addUnfinished(label(child));
  process.exitCode = EXIT_CODES.waitTimedOut;
  tell(`The wait timed out. Still going: ${someOf(late.map(label), MOST_NAMED)}.`);
}

/** How a job stands, and the commands that come next. */
async function summarizeJob(link: Link, job: string): Promise<void> {
  for (const status of await link.ask("jobStatus", { job }))
    tell(["", jobLine(status, stderr), ...reasonLines(status.open, stderr), ...nextSteps(status, stderr)].join("\n"));
}
