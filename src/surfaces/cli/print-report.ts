import { printable } from "../../failures/printable.js";
import type { Report } from "../../records.js";
import type { JsonOptions } from "./command.js";
import { print, printJson, stderr, tell } from "./output.js";
import { flakeLines } from "./view/jobs.js";
import { reportRemarks } from "./view/reports.js";

interface Options extends JsonOptions {
  /** The text has already been streamed to the terminal. */
  shown?: boolean;
  model?: string;
}

/** The text on stdout, exact for a program and made safe for a terminal; all else on stderr. */
export async function printReport(report: Report, { json, shown, model }: Options): Promise<void> {
  if (json) return printJson([report]);
  if (!process.stdout.isTTY) await print(report.text);
  else if (!shown) await print(printable(report.text));
  for (const remark of reportRemarks(report, stderr, model)) tell(remark);
  for (const line of flakeLines(report.flake ? [report.flake] : [], stderr)) tell(line);
  if (report.state === "cancelled") tell(stderr.colors.yellow(`${report.child} was cancelled.`));
  if (report.repeated) tell(stderr.colors.dim("This report is repeated: it was handed over before."));
}
