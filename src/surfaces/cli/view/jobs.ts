import { oneLine } from "../../../failures/printable.js";
import { someOf } from "../../../failures/some-of.js";
import { formatJobSpending, formatUsage } from "../../../format.js";
import type { JobStatus, OpenTask, Step } from "../../../jobs/index.js";
import { type Flake, type Outcomes, type TaskOutcome, tallyOf } from "../../../records.js";
import type { Display } from "../output.js";
import { label, stateLabel } from "./children.js";
import { clip } from "./text.js";

const MOST_NAMED = 6;
const MOST_REASONS = 10;
const OUTPUT_LINES = 5;

/** For each step: why to take it for N tasks, and the commands that take it for a whole job. */
const STEPS: Record<Step, [why: string, ...commands: string[]]> = {
  wait: ["To wait for the N still at work:", "wait JOB"],
  mend: ["To have the N that did not land mended and tried again:", "merge JOB --resolve"],
  decide: [
    "The guard holds N. `brood merge ID --force` lands one as it is, and `brood drop ID` gives it up. To have the authors try again:",
    "merge JOB --resolve",
  ],
  unblock: ["`brood send ID TEXT` answers a task that is blocked. To have the N try again instead:", "retry JOB"],
  retry: ["To go on with the N that did not complete:", "retry JOB"],
  "raise-budget": [
    "To go on with the N over budget, run the job's own command again with a higher --max-cost or --max-tokens.",
  ],
  "change-budget": [
    "To go on with the N that the budget cannot count, run the job's own command again with another limit, such as --timeout.",
  ],
  merge: ["To review and merge the N that completed with changes:", "diff --stat JOB", "merge JOB"],
};

/** "Job nightly: 297 landed, 3 failed · $12.00". */
export function jobLine({ summary, outcomes }: JobStatus, display: Display): string {
  const line = `Job ${display.colors.bold(summary.name)}: ${tally(outcomes, display) || "no tasks"}`;
  return [line, formatJobSpending(summary, formatUsage)].filter(Boolean).join(" · ");
}

export function countOutcomes(tasks: { outcome: TaskOutcome }[]): Outcomes {
  const counts: Outcomes = {};
  for (const { outcome } of tasks) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return counts;
}

/** "297 landed, 3 failed". */
export function tally(counts: Outcomes, display: Display): string {
  return tallyOf(counts, (outcome) => stateLabel(outcome, display));
}

/** Why each of these tasks is held up, above the command that moves it on. Those with one reason share a line. */
export function reasonLines(tasks: OpenTask[], display: Display): string[] {
  const byReason = new Map<string, OpenTask[]>();
  // Those that only wait for another come last, and need no command of their own.
  for (const task of tasks.toSorted((a, b) => Number(a.waitsFor !== undefined) - Number(b.waitsFor !== undefined))) {
    const reason = task.waitsFor === undefined ? task.reason : `${task.waitsFor} has to land first.`;
    if (reason && !byReason.get(reason)?.push(task)) byReason.set(reason, [task]);
  }
  const lines = [...byReason].slice(0, MOST_REASONS).flatMap(([reason, alike]) => {
    const { outcome, next, waitsFor, output = "" } = alike[0] as OpenTask;
    const written = alike.length === 1 ? output.split("\n").filter(Boolean) : [];
    // The guard begins with what matters, and a check ends with it.
    const shown = outcome === "held" ? written.slice(0, 2 * OUTPUT_LINES) : written.slice(-OUTPUT_LINES);
    const line = `  ${stateLabel(outcome, display)} ${someOf(alike.map(nameOf), MOST_NAMED)}: ${oneLine(reason)}`;
    return [
      clip(line, 3 * display.columns),
      ...quoted(shown, display),
      ...(next && alike.length === 1 && waitsFor === undefined ? [`    ${display.colors.cyan(next)}`] : []),
    ];
  });
  const more = [...byReason.values()].slice(MOST_REASONS).flat().length;
  return more > 0 ? [...lines, `  And ${more} more.`] : lines;
}

/** Names each flaky check once, above the end of what it wrote as it failed. */
export function flakeLines(flakes: Flake[], display: Display): string[] {
  return [...new Map(flakes.map(({ summary, output }) => [summary, output]))].flatMap(([summary, output]) => [
    clip(`  ${display.colors.yellow("flaky")} ${oneLine(summary)}`, 3 * display.columns),
    ...quoted(output.split("\n").filter(Boolean).slice(-OUTPUT_LINES), display),
  ]);
}

/** What is left to do in a job, as commands to paste, each below its reason. */
export function nextSteps({ summary: { name, project }, open, shadowed }: JobStatus, display: Display): string[] {
  const move = shadowed ? `cd '${oneLine(project).replaceAll("'", "'\\''")}' && ` : "";
  const steps = Object.entries(STEPS).flatMap(([step, [why, ...commands]]) => {
    const count = open.filter((task) => task.step === step).length;
    const typed = commands.map((command) => `${move}brood ${command.replace("JOB", `--job ${name}`)}`);
    return count > 0 ? { why: why.replace("N", `${count}`), typed } : [];
  });
  // Steps with the same command stand next to each other, and the last of them has it.
  return steps.flatMap(({ why, typed }, at) => [
    why,
    ...typed.flatMap((command) => (steps[at + 1]?.typed.includes(command) ? [] : `  ${display.colors.cyan(command)}`)),
  ]);
}

function quoted(lines: string[], { colors, columns }: Display): string[] {
  return lines.map((line) => colors.dim(clip(`    ${oneLine(line)}`, columns)));
}

function nameOf({ child, name, key, row }: OpenTask): string {
  return label({ id: child, name: name ?? key ?? (row ? `row ${row}` : undefined) });
}
