import { counted, formatJobSpending, formatUsage, isBudgetStep } from "../../../format.js";
import type { Mapped, OpenTask } from "../../../jobs/index.js";
import type { Merge, Report } from "../../../records.js";
import type { Requests } from "../../../supervisor/api.js";
import { logChildren } from "../ci/progress.js";
import { StepSummary } from "../ci/step-summary.js";
import type { JsonOptions } from "../command.js";
import { type Link, takeReport } from "../daemon-link.js";
import { EXIT_CODES, exitCodeOfReport, exitCodeOfTask } from "../exit-codes.js";
import { Interrupts } from "../interrupts.js";
import { isWatched } from "../live/foreground.js";
import { Keyboard } from "../live/keyboard.js";
import { Screen } from "../live/screen.js";
import { print, printJson, stderr, stdout, tell, tellNote } from "../output.js";
import { countOutcomes, flakeLines, nextSteps, reasonLines, tally } from "../view/jobs.js";
import { whereLanded } from "../view/merges.js";
import { taskLine, titled } from "../view/reports.js";
import { statusLines } from "../view/status.js";
import { MapProgress } from "./progress.js";

type Options = JsonOptions<{ background?: boolean }>;
type MapRequest = Requests["map"];

/** Starts a map, prints each row's report as it arrives, and sums up. */
export async function runMapAndWait(link: Link, request: MapRequest, options: Options): Promise<void> {
  await link.ready();
  const interrupts = new Interrupts();
  const map = await startMap(link, request, options, interrupts);
  if (!map) {
    process.exitCode = EXIT_CODES.cancelled;
    return tell("Nothing was started.");
  }
  const ids = map.children.map(({ id }) => id);
  if (options.background && !interrupts.hasCome) return printStarted(link, map, request, options);

  const progress = new MapProgress(link, new Set(ids), !options.json && isWatched());
  const stopLogging = logChildren(link, ids);
  const summary = new StepSummary();
  const show = printerFor(request, options);
  const deliver = async (row: Mapped["children"][number], at: number): Promise<{ code: number; merge?: Merge }> => {
    const { value, acknowledge } = await takeReport(link, { ...row, settled: true });
    // A row that completed earlier may have moved in the file since.
    const report = { ...value, row: at + 1 };
    if (!request.night) summary.addReport(report);
    await progress.rowEnded(report, () => show(report));
    await acknowledge();
    return { code: exitCodeOfReport(report), merge: report.merge };
  };
  const cancelFailed = new Promise<never>((_, reject) => {
    interrupts.onFirst(() => {
      progress.cancelling = true;
      cancelRows(link, map).catch(reject);
    });
  });
  const endings = await Promise.race([Promise.all(map.children.map(deliver)), cancelFailed])
    .finally(stopLogging)
    .finally(() => progress.stop());
  interrupts.release();
  await Promise.all(
    map.mending.map((id) => takeReport(link, { id, settled: true }).then((held) => held.acknowledge())),
  );
  const isToLand = request.each.merge === true;
  await summary.write(link, { job: map.job, cwd: map.project }, isToLand);

  const rows = (await link.ask("taskStatus", { ids })).map((task, at) => ({ ...task, row: at + 1 }));
  const mended = await link.ask("taskStatus", { ids: map.mending });
  const codes = [...rows, ...mended].map((task, at) => exitCodeOfTask(task, endings[at]?.code, isToLand));
  process.exitCode = codes.find(Boolean) ?? 0;
  if (options.json && !progress.cancelling) return;
  if (request.night) return printStatus(link, map, options);
  const merges = endings.flatMap(({ merge }) => merge ?? []);
  await summarize(link, map, rows, merges);
}

/** A job whose plan has nothing left to do may be gone. */
async function printStatus(link: Link, { job, project, children }: Mapped, { json }: Options): Promise<void> {
  const morning = await link
    .ask("status", { job, cwd: project })
    .catch((error: unknown) => (children[0] ? Promise.reject(error) : undefined));
  if (!morning?.tasks[0]) return;
  if (json) tell(statusLines(morning, stderr).join("\n"));
  else await print(statusLines(morning, stdout).join("\n"));
}

async function printStarted(
  link: Link,
  { job, children }: Mapped,
  { night }: MapRequest,
  { json }: Options,
): Promise<void> {
  const ids = children.map(({ id }) => id);
  if (json) return printJson(await Promise.all(ids.map(async (id) => (await link.ask("show", { id })).child)));
  // A plan's tasks have just been listed, and their keys serve as ids.
  if (night) return print("Working in the background. To see where each task stands: brood status");
  await print(ids.join("\n"));
  if (process.stderr.isTTY)
    tell(stderr.colors.dim(`Working in the background. For the reports: brood wait --job ${job}`));
}

/** All at once, so that no row is given the slot of another that was just cancelled, or is blocked by it. */
function cancelRows(link: Link, { job, project, children }: Mapped): Promise<unknown> {
  return link.ask("cancelJob", { job, cwd: project, only: children.map(({ id }) => id) });
}

/** A night's reports would be long to read, so it gets a line for each task. */
function printerFor(request: MapRequest, { json }: Options): (report: Report & { row: number }) => Promise<void> {
  if (!request.night) return json ? (report) => printJson([report]) : reportPrinter(request);
  return async (report) => {
    const { key = "", label = "" } = request.rows[report.row - 1] ?? {};
    if (!json && !isBlockedByOrder(report)) tell(taskLine(report, key, label, stderr));
  };
}

function isBlockedByOrder(report: Report): boolean {
  return report.state === "failed" && report.error.kind === "blocked";
}

/** When one cause ends hundreds of rows before they say a word, it is shown once. The summary counts them. */
function reportPrinter({ rows }: MapRequest): (report: Report & { row: number }) => Promise<void> {
  const causes = new Set<string>();
  return async (report) => {
    if (isBlockedByOrder(report)) return;
    const cause = report.state === "failed" ? report.error.message : report.state;
    if (report.state !== "completed" && report.text === "" && causes.has(cause)) return;
    causes.add(cause);
    await print(titled(report, rows[report.row - 1]?.label ?? "", stdout));
  };
}

/** Completed rows are redone only if a person at a terminal agrees. Gives nothing if they decline. */
async function startMap(
  link: Link,
  request: MapRequest,
  { json }: Options,
  interrupts: Interrupts,
): Promise<Mapped | undefined> {
  if (request.each.merge && (isWatched() || (request.night && !json)))
    tell(stderr.colors.dim("Trying the agents, the setup and the check first."));
  let map = await unlessInterrupted(link, { ...request, careful: isWatched() }, interrupts);
  if (map?.heldBack) {
    tellNote(map.heldBack);
    const agreed = await agrees(interrupts);
    if (agreed === false) return undefined;
    map = await unlessInterrupted(link, { ...request, agreed }, interrupts);
  }
  for (const note of map?.notes ?? []) tellNote(note);
  return map;
}

/** Ctrl-C ends the trial of the agents and the check. Gives nothing if that came before any row had started. */
function unlessInterrupted(link: Link, request: MapRequest, interrupts: Interrupts): Promise<Mapped | undefined> {
  const started = link.act("map", request);
  interrupts.onFirst(() => void Promise.allSettled([link.act("abandonMaps", {})]));
  return started.catch((error: unknown) => (interrupts.hasCome ? undefined : Promise.reject(error)));
}

/** With no keyboard there is nobody to ask, and so no answer. */
async function agrees(interrupts: Interrupts): Promise<boolean | undefined> {
  const screen = new Screen();
  let keyboard: Keyboard | undefined;
  const answer = await new Promise<boolean | undefined>((resolve) => {
    interrupts.onFirst(() => resolve(false));
    keyboard = new Keyboard(screen, (key) => resolve(/^y(es)?$/i.test(key.trim())));
    if (keyboard.listening) screen.setFooter(["Go on? [y/N]"]);
    else resolve(undefined);
  });
  keyboard?.close();
  screen.setFooter([]);
  return answer;
}

/** How the map's rows stand, and the commands that come next. */
async function summarize(link: Link, { job, project }: Mapped, rows: OpenTask[], merges: Merge[]): Promise<void> {
  const [status] = await link.ask("jobStatus", { job, cwd: project });
  const outcomes = `${stderr.colors.bold(counted(rows.length, "row"))}: ${tally(countOutcomes(rows), stderr)}`;
  const facts = [outcomes, whereLanded(merges).trim(), status && formatJobSpending(status.summary, formatUsage)];
  const again = "Run the same command again, with other options if need be. It redoes no completed row.";
  const isUnfinished = rows.some(({ step }) => step === "retry" || isBudgetStep(step));
  const advice = [...(isUnfinished ? [again] : []), ...(status ? nextSteps(status, stderr) : [])];
  const flakes = flakeLines(status?.flakes ?? [], stderr);
  tell(["", facts.filter(Boolean).join(" · "), ...reasonLines(rows, stderr), ...flakes, ...advice].join("\n"));
}
