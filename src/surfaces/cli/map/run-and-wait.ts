import type { Mapped } from "../../../features/map/index.js";
import type { Child, Report } from "../../../lifecycle/records.js";
import type { Api, Requests } from "../../../supervisor/api.js";
import type { JsonOptions } from "../command.js";
import type { Held, Link } from "../daemon-link.js";
import { exitCodeOfReport } from "../exit-codes.js";
import { Interrupts } from "../interrupts.js";
import { isWatched } from "../live/foreground.js";
import { print, printJson, stdout, tellNote } from "../output.js";
import { framed } from "../view/reports.js";
import { clip, oneLine } from "../view/text.js";
import { MapProgress } from "./progress.js";
import { summarize } from "./summary.js";

type Options = JsonOptions<{ background?: boolean }>;

/** Starts a map, prints each row's report as it arrives, and sums up. */
export async function runMapAndWait(link: Link, request: Requests["map"], options: Options): Promise<void> {
  await link.ready();
  const interrupts = new Interrupts();
  const map = await link.act("map", request);
  for (const note of map.notes) tellNote(note);
  const ids = map.children.map(({ id }: Child) => id);
  if (options.background) return options.json ? printJson(map.children) : print(ids.join("\n"));

  const arrived: Report[] = [];
  const progress = new MapProgress(link, new Set(ids), arrived, !options.json && isWatched());
  const show = options.json ? (report: Report) => printJson([report]) : reportPrinter(request);
  const deliver = async (id: string, at: number): Promise<Report> => {
    // Only a foreground wait can give a Child.
    const { value, acknowledge } = (await link.take((api: Api) => api.wait({ id }))) as Held<Report>;
    // A row that completed earlier may have moved in the file since.
    const report = { ...value, row: at + 1 };
    arrived.push(report);
    await progress.aside(() => show(report));
    await acknowledge();
    return report;
  };
  const cancelFailed = new Promise<never>((_, reject) => {
    interrupts.onFirst(() => {
      progress.cancelling = true;
      cancelRows(link, map).catch(reject);
    });
  });
  const reports = await Promise.race([Promise.all(ids.map(deliver)), cancelFailed]).finally(() => progress.close());
  interrupts.release();

  process.exitCode = reports.map(exitCodeOfReport).find(Boolean) ?? 0;
  if (options.json && !progress.cancelling) return;
  const children = await Promise.all(ids.map(async (id: string) => (await link.ask("show", { id })).child));
  summarize(map, reports, children);
}

/** From the end of the queue, so that no row is given the slot of another that was just cancelled. */
function cancelRows(link: Link, { children }: Mapped): Promise<unknown> {
  const cancel = ({ id }: Child): Promise<unknown> => link.ask("cancel", { id, tree: true });
  return Promise.all(children.toReversed().map(cancel));
}

/** When one cause ends hundreds of rows before they say a word, it is shown once. The summary counts them. */
function reportPrinter({ rows }: Requests["map"]): (report: Report & { row: number }) => Promise<void> {
  const causes = new Set<string>();
  return async (report) => {
    const cause = report.state === "failed" ? report.error.message : report.state;
    if (report.state !== "completed" && report.text === "" && causes.has(cause)) return;
    causes.add(cause);
    const heading = `${stdout.colors.bold(`Row ${report.row}:`)} ${oneLine(rows[report.row - 1]?.label ?? "")}`;
    await print(`${clip(heading, stdout.columns)}\n${framed(report, stdout)}`);
  };
}
