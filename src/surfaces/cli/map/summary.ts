import type { Mapped, OpenTask } from "../../../jobs/index.js";
import type { Merge } from "../../../records.js";
import { counted, formatUsage } from "../../format.js";
import type { Link } from "../daemon-link.js";
import { stderr, tell } from "../output.js";
import { countOutcomes, nextSteps, reasonLines, tally } from "../view/jobs.js";
import { whereLanded } from "../view/merges.js";

/** How the map's rows stand, and the commands that come next.  */
export async function summarize(
  link: Link,
  { job, project }: Mapped,
  rows: OpenTask[],
  merges: Merge[],
): Promise<void> {
  const [status] = await link.ask("jobStatus", { job, cwd: project });
  const outcomes = `${stderr.colors.bold(counted(rows.length, "row"))}: ${tally(countOutcomes(rows), stderr)}`;
  const facts = [outcomes, whereLanded(merges).trim(), formatUsage(status?.summary.usage)];
  const again = "Run the same command again, with other options if need be. It redoes no completed row.";
  const isUnfinished = rows.some(({ step }) => step === "retry" || step === "raise-budget");
  const advice = [...(isUnfinished ? [again] : []), ...(status ? nextSteps(status, stderr) : [])];
  tell(["", facts.filter(Boolean).join(" · "), ...reasonLines(rows, stderr), ...advice].join("\n"));
}
