import { oneLine } from "../../../failures/printable.js";
import { formatDuration, formatJobSpending, formatUsage } from "../../../format.js";
import type { JobStatus } from "../../../jobs/index.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { print, printJson, stdout, tell } from "../output.js";
import { flakeLines, nextSteps, reasonLines, tally } from "../view/jobs.js";
import { table } from "../view/text.js";

export const jobsCommand = new BroodCommand("jobs", "list the jobs, and what is left to do in each")
  .description("List the jobs of all projects, oldest first, with the commands for what is left to do.")
  .json()
  .examples("brood jobs")
  .action(async ({ json }: JsonOptions) => {
    if (json) return printJson(await ask("jobs", {}));
    const jobs = await ask("jobStatus", {});
    if (jobs.length === 0) return tell("No jobs yet. `brood map` and `brood run --job NAME` start one.");
    await print([jobTable(jobs), ...jobs.map(leftToDo)].filter(Boolean).join("\n\n"));
  });

function leftToDo(status: JobStatus): string {
  const reasons = reasonLines(status.open, stdout);
  const heading = reasons.length > 0 ? [`In ${stdout.colors.bold(status.summary.name)}:`] : [];
  return [...heading, ...reasons, ...flakeLines(status.flakes, stdout), ...nextSteps(status, stdout)].join("\n");
}

function jobTable(jobs: JobStatus[]): string {
  const rows = jobs.map(({ summary, outcomes }) => [
    summary.name,
    tally(outcomes, stdout),
    formatJobSpending(summary, formatUsage),
    formatDuration(Date.now() - Date.parse(summary.createdAt)),
    oneLine(summary.project),
  ]);
  return table(["JOB", "TASKS", "SPENT", "AGE", "PROJECT"], rows, stdout);
}
