import type { JobStatus } from "../../../jobs/index.js";
import type { Job, Outcome } from "../../../lifecycle/records.js";
import { formatUsage } from "../../format.js";
import type { Display } from "../output.js";
import { stateLabel } from "./children.js";
import { mergeAdvice } from "./merges.js";
import { oneLine } from "./text.js";

export type Counts = Record<Outcome["state"], number>;

const WITH_MORE = "run the job's own command again with a higher --max-cost or --max-tokens.";

/** "Job nightly: 297 completed, 3 failed · $12.00". */
export function jobLine(job: Job, display: Display): string {
  return [`Job ${display.colors.bold(job.name)}: ${jobTally(job, display)}`, formatUsage(job.usage)]
    .filter(Boolean)
    .join(" · ");
}

export function jobTally(job: Job, display: Display): string {
  const counts = [job.live > 0 && `${job.live} live`, tally(job, display), job.merged > 0 && `${job.merged} merged`];
  return counts.filter(Boolean).join(", ");
}

/** "297 completed, 3 failed". */
export function tally(counts: Counts, display: Display): string {
  return (["completed", "failed", "cancelled"] as const)
    .flatMap((state) => (counts[state] > 0 ? `${counts[state]} ${stateLabel(state, display)}` : []))
    .join(", ");
}

/** What is left to do, as commands to paste, each below its reason. */
export function nextSteps(status: JobStatus, display: Display): string[] {
  const { colors } = display;
  const { live, failed, cancelled } = status.summary;
  const { overBudget } = status;
  const unfinished = failed + cancelled - overBudget;
  const untried = status.unmerged - status.keptOut.length;
  const step = (count: number, reason: string, ...commands: string[]): string[] =>
    count > 0 ? [reason, ...commands.map((command) => `  ${colors.cyan(jobCommand(status, command))}`)] : [];
  return [
    ...mergeAdvice(status.keptOut, jobCommand(status, "merge"), display),
    ...step(live, `To wait for the ${live} still at work:`, "wait"),
    ...step(unfinished, `To go on with the ${unfinished} that did not complete:`, "retry"),
    ...step(overBudget, `To go on with the ${overBudget} over budget, ${WITH_MORE}`),
    ...step(untried, `To review and merge the ${untried} that completed with changes:`, "diff --stat", "merge"),
  ];
}

/** A command on the job, that finds it from here. */
export function jobCommand({ summary: { name, project }, shadowed }: JobStatus, command: string): string {
  const move = shadowed ? `cd '${oneLine(project).replaceAll("'", "'\\''")}' && ` : "";
  return `${move}brood ${command} --job ${name}`;
}
