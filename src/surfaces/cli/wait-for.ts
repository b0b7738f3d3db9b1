import { setMaxListeners } from "node:events";
import { someOf } from "../../failures/some-of.js";
import { LONGEST_TIMER } from "../../lifecycle/clock.js";
import { type Child, isLive, type Report } from "../../records.js";
import { logChildren } from "./ci/progress.js";
import { StepSummary } from "./ci/step-summary.js";
import type { JsonOptions } from "./command.js";
import { type Link, takeReport } from "./daemon-link.js";
import { EXIT_CODES, exitCodeOfReport, exitCodeOfTask } from "./exit-codes.js";
import type { JobOption } from "./options.js";
import { print, stderr, stdout, tell } from "./output.js";
import { printReport } from "./print-report.js";
import { quietProgress } from "./progress.js";
import { label } from "./view/children.js";
import { flakeLines, jobLine, nextSteps, reasonLines } from "./view/jobs.js";
import { framed, titled } from "./view/reports.js";

const MOST_NAMED = 20;

export type WaitOptions = JsonOptions<JobOption & { any?: boolean; timeout?: number }>;

/** What `wait` and `retry` share: print each one's report, and then how their job stands. */
export async function waitFor(link: Link, children: Child[], options: WaitOptions): Promise<void> {
  const summary = new StepSummary();
  const ids = children.map(({ id }) => id);
  const stopLogging = logChildren(link, ids);
  await printReports(link, children, options, summary).finally(stopLogging);
  const isToLand = options.job !== undefined && summary.tellsOfMerges;
  await summary.write(link, options.job === undefined ? undefined : { job: options.job }, isToLand);
  if (options.job === undefined || options.json) return;
  for (const status of await link.ask("jobStatus", { job: options.job }))
    tell(
      [
        "",
        jobLine(status, stderr),
        ...reasonLines(status.open, stderr),
        ...flakeLines(status.flakes, stderr),
        ...nextSteps(status, stderr),
      ].join("\n"),
    );
}

async function printReports(link: Link, children: Child[], options: WaitOptions, summary: StepSummary): Promise<void> {
  const { timeout = Number.POSITIVE_INFINITY } = options;
  const deadline = timeout <= LONGEST_TIMER ? AbortSignal.timeout(timeout) : new AbortController().signal;
  setMaxListeners(0, deadline);
  const live = children.filter(({ state }) => isLive(state)).map(({ id }) => id);
  // A job may have thousands live, so they share one listing.
  const scopes = options.job === undefined ? live.map((under) => ({ under })) : [{ active: true, roots: live }];
  const watchers = scopes.map((scope) => quietProgress(link, scope));
  try {
    const winner = options.any ? await firstToEnd(link, children, deadline) : undefined;
    if (options.any && !winner) return giveUp(children, summary);
    const takes = (winner ? [winner] : children).map((child) => {
      // An ended child's report is owed however short the timeout is.
      const signal = winner || !isLive(child.state) ? undefined : deadline;
      const request = { id: child.id, settled: options.timeout === undefined };
      return { child, taking: Promise.allSettled([takeReport(link, request, signal)]) };
    });
    const headed = children.length > 1 || options.job !== undefined;
    const late: Child[] = [];
    for (const { child, taking } of takes) {
      const [taken] = await taking;
      if (taken.status === "fulfilled") {
        const { value, acknowledge } = taken.value;
        summary.addReport(value, child.name);
        await deliver(value, child, headed, options);
        await acknowledge();
      } else if (taken.reason === deadline.reason) late.push(child);
      else throw taken.reason;
    }
    if (late.length > 0) giveUp(late, summary);
  } finally {
    await Promise.all(watchers.map((watcher) => watcher.close()));
  }
}

/** Only peeks, so that the losers' reports stay in the inbox. Undefined when the deadline comes first. */
async function firstToEnd(link: Link, children: Child[], deadline: AbortSignal): Promise<Child | undefined> {
  const peek = (child: Child) => link.ask("wait", { id: child.id, peek: true }, deadline).then(() => child);
  try {
    return children.find((child) => !isLive(child.state)) ?? (await Promise.race(children.map(peek)));
  } catch (error) {
    if (error === deadline.reason) return undefined;
    throw error;
  }
}

async function deliver(report: Report, child: Child, headed: boolean, { job, json }: WaitOptions): Promise<void> {
  const { outcome } = report;
  const code = exitCodeOfReport(report);
  process.exitCode ||= job !== undefined && outcome ? exitCodeOfTask({ outcome }, code) : code;
  if (json || !headed) return printReport(report, { json });
  await print(job === undefined ? framed(report, stdout) : titled(report, child.key ?? child.task, stdout));
}

function giveUp(late: Child[], summary: StepSummary): void {
  for (const child of late) summary.addUnfinished(label(child));
  process.exitCode = EXIT_CODES.waitTimedOut;
  tell(`The wait timed out. Still going: ${someOf(late.map(label), MOST_NAMED)}.`);
}
