import type { Mapped } from "../../../jobs/map/index.js";
import { someOf } from "../../../lifecycle/failures/some-of.js";
import type { Merge, Report } from "../../../lifecycle/records.js";
import { counted, formatUsage } from "../../format.js";
import type { Link } from "../daemon-link.js";
import { stderr, tell } from "../output.js";
import { type Counts, nextSteps, tally } from "../view/jobs.js";
import { isLeft, leftLines, whereLanded } from "../view/merges.js";

const MOST_LISTED = 6;

/** How a row ended. Its report is let go once it is printed. */
export interface Ending {
  row: number;
  child: string;
  /** The kind of its failure, or else its state. */
  cause: string;
  merge?: Merge;
}

/** How the map went, and the commands that come next. */
export async function summarize(link: Link, { job, project }: Mapped, counts: Counts, rows: Ending[]): Promise<void> {
  const [status] = await link.ask("jobStatus", { job, cwd: project });
  const facts = [`${stderr.colors.bold(counted(rows.length, "row"))}: ${tally(counts, stderr)}`];
  tell(`\n${[...facts, formatUsage(status?.summary.usage)].filter(Boolean).join(" · ")}`);

  const unfinished = rows.filter(({ cause }: Ending) => cause !== "completed");
  for (const cause of new Set(unfinished.map((ending: Ending) => ending.cause))) {
    const alike = unfinished.filter((ending: Ending) => ending.cause === cause);
    const listed = alike.map(({ row, child }: Ending) => `row ${row} (${child})`);
    tell(`  ${cause}: ${someOf(listed, MOST_LISTED)}`);
  }
  if (unfinished.length > 0)
    tell("Run the same command again, with other options if need be. It redoes no completed row.");
  const merges = rows.flatMap(({ cause, merge }: Ending) => (cause === "completed" && merge) || []);
  const left = merges.filter(isLeft);
  if (merges.length > 0) tell(landingLine(merges));
  const numbers = new Map(rows.map(({ child, row }: Ending) => [child, row]));
  for (const line of leftLines(left, stderr, ({ child }: Merge) => `row ${numbers.get(child)} (${child})`)) tell(line);
  if (!status) return;
  for (const line of nextSteps(status, stderr)) tell(line);
}

/** "Merged 38 of 40 on night; 2 left unmerged." */
function landingLine(merges: Merge[]): string {
  const left = merges.filter(isLeft).length;
  const merged = merges.filter(({ state }: Merge) => state === "merged").length;
  const unchanged = merges.length - merged - left;
  const facts = [
    `Merged ${merged} of ${merges.length}${whereLanded(merges)}`,
    unchanged > 0 && `${unchanged} had nothing to merge`,
    left > 0 && `${left} left unmerged`,
  ];
  return `${facts.filter(Boolean).join("; ")}.`;
}

export function causeOf(report: Report): string {
  return report.state === "failed" ? report.error.kind : report.state;
}
