import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findHome } from "../../../config/home.js";
import type { Mapped } from "../../../features/map/index.js";
import { someOf } from "../../../lifecycle/failures/some-of.js";
import { type Child, type Report, totalUsage } from "../../../lifecycle/records.js";
import { counted, formatUsage } from "../../format.js";
import { stderr, tell } from "../output.js";
import { stateLabel } from "../view/children.js";

const MOST_LISTED = 6;

/** How the map went, and the commands that come next. `reports` are in the order of the rows. */
export function summarize(map: Mapped, reports: Report[], children: Child[]): void {
  const { bold, cyan } = stderr.colors;
  const usage = totalUsage(children.map(({ treeUsage }: Child) => treeUsage));
  tell(
    `\n${[`${bold(counted(reports.length, "row"))}: ${tally(reports)}`, formatUsage(usage)].filter(Boolean).join(" · ")}`,
  );

  const causeOf = (report: Report): string => (report.state === "failed" ? report.error.kind : report.state);
  const unfinished = reports.filter(({ state }: Report) => state !== "completed");
  for (const cause of new Set(unfinished.map(causeOf))) {
    const rows = unfinished.filter((report: Report) => causeOf(report) === cause);
    const listed = rows.map(({ row, child }: Report) => `row ${row} (${child})`);
    tell(`  ${cause}: ${someOf(listed, MOST_LISTED)}`);
  }
  if (unfinished.length > 0) tell("Run the same command again to go on with those. Completed rows are not redone.");

  // A row that was merged since it ended still has the worktree in its report.
  const changed = reports.filter(
    ({ state, worktree }) => state === "completed" && worktree && existsSync(worktree.path),
  );
  if (changed.length === 0) return;
  const ids = asArguments(
    map,
    changed.map(({ child }: Report) => child),
  );
  tell(`To review and merge the work of the ${changed.length} that completed with changes:`);
  for (const command of ["diff --stat", "merge"]) tell(`  ${cyan(`brood ${command} ${ids}`)}`);
}

/** "297 completed, 3 failed". */
export function tally(reports: readonly Report[]): string {
  const counts = (["completed", "failed", "cancelled"] as const).flatMap((state) => {
    const count = reports.filter((report: Report) => report.state === state).length;
    return count > 0 ? `${count} ${stateLabel(state, stderr)}` : [];
  });
  return counts.join(", ");
}

/** Too many to read on a command line go into a file, one a line. */
function asArguments(map: Mapped, ids: string[]): string {
  if (ids.length <= MOST_LISTED) return ids.join(" ");
  const folder = join(findHome(process.env), "maps");
  const file = join(folder, `${map.job}.ids`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(file, `${ids.join("\n")}\n`);
  return `$(cat '${file.replaceAll("'", "'\\''")}')`;
}
