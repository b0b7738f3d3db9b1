import type { JobStatus } from "../../../jobs/index.js";
import { formatDuration, formatUsage } from "../../format.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { print, printJson, stdout, tell } from "../output.js";
import { nextSteps, reasonLines, tally } from "../view/jobs.js";
import { oneLine, table } from "../view/text.js";

export const jobsCommand = new BroodCommand("jobs", "list the jobs, and what is left to do in each")
  .description("List the jobs of all projects, oldest first, with the commands for what is left to do.")
  .json()
  .examples("brood jobs")
  .action(async ({ json }: JsonOptions) => {
    if (json) return printJson(await ask("jobs", {}));
    const jobs = await ask("jobStatus", {});
    if (jobs.length === 0) return tell("No jobs yet. `brood map` and `brood run --job NAME` start one.");
    const steps = jobs.map((status: JobStatus) => [...headed(status), ...nextSteps(status, stdout)].join("\n"));
    await print([jobTable(jobs), ...steps].filter(Boolean).join("\n\n"));
  });

function headed({ summary, open }: JobStatus): string[] {
  const lines = reasonLines(open, stdout);
  return lines.length > 0 ? [`In ${stdout.colors.bold(summary.name)}:`, ...lines] : [];
}

function jobTable(jobs: JobStatus[]): string {
  const heading = ["JOB", "TASKS", "SPENT", "AGE", "PROJECT"].map((column: string) => stdout.colors.dim(column));
  const rows = jobs.map(({ summary, outcomes }: JobStatus) => [
    summary.name,
    tally(outcomes, stdout),
    formatUsage(summary.usage),
    formatDuration(Date.now() - Date.parse(summary.createdAt)),
    oneLine(summary.project),
  ]);
  return table([heading, ...rows], stdout.columns);
}
