import type { Mapped } from "../../../features/map/index.js";
import { someOf } from "../../../lifecycle/failures/some-of.js";
import type { Report } from "../../../lifecycle/records.js";
import { counted, formatUsage } from "../../format.js";
import type { Link } from "../daemon-link.js";
import { stderr, tell } from "../output.js";
import { type Counts, nextSteps, tally } from "../view/jobs.js";

const MOST_LISTED = 6;

/** How a row ended. Its report is let go once it is printed. */
export interface Ending {
  row: number;
  child: string;
  /** The kind of its failure, or else its state. */
  cause: string;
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
  for (const line of status ? nextSteps(status, stderr) : []) tell(line);
}

export function causeOf(report: Report): string {
  return report.state === "failed" ? report.error.kind : report.state;
}
