import { oneLine, shellWord } from "../../../failures/printable.js";
import { someOf } from "../../../failures/some-of.js";
import { BUDGET_ADVICE, counted, formatJobSpending, formatTaskSpending, isBudgetStep } from "../../../format.js";
import type { Morning, MorningTask, PullRequestStatus } from "../../../jobs/index.js";
import type { Job } from "../../../records.js";
import type { Display } from "../output.js";
import { stateLabel } from "./children.js";
import { tally } from "./jobs.js";
import { clip, table, wrap } from "./text.js";

const MARGIN = "    ";

/** A line for each task. Below one that needs a person are its reason and the command that moves it on. */
export function statusLines(status: Morning & PullRequestStatus, display: Display): string[] {
  const { summary, outcomes, tasks, flakes, branches } = status;
  const groups = groupsOf(tasks.filter(({ needsPerson }) => needsPerson));
  const commands = new Set(tasks.flatMap(({ task, waitsFor }) => (waitsFor === undefined ? task.next : [])));
  const open = taskRows(groups.flat(), summary, display);
  const troubles = groups.flatMap((alike) => [
    ...open.splice(0, alike.length),
    ...adviceOn(alike, summary.name, commands, display),
  ]);

  const where = branches.map(({ name, isGone }) => `${name}${isGone ? " (deleted since)" : ""}`);
  const heading = `Job ${display.colors.bold(summary.name)}${where[0] ? `, on ${oneLine(someOf(where, 3))}` : ""}`;
  const total = [
    heading,
    `${counted(tasks.length, "task")}: ${tally(outcomes, display)}`,
    oneLine(formatJobSpending(summary)),
  ];
  const closing = [
    ...[...new Set(flakes.map((flake) => flake.summary))].map((flake) =>
      clip(`${display.colors.yellow("flaky")} ${oneLine(flake)}`, display.columns),
    ),
    ...wrap(total.filter(Boolean).join(" · "), display.columns),
  ];
  const others = tasks.filter(({ needsPerson }) => !needsPerson);
  const parts = [
    troubles,
    taskRows(others, summary, display).flatMap((row, at) => [row, ...noteOn(others[at], display)]),
    [...pullRequestLines(status, display), ...status.missed.flatMap((note) => wrap(oneLine(note), display.columns))],
    closing,
  ].filter((part) => part.length > 0);
  return parts.flatMap((part, at) => (at > 0 ? ["", ...part] : part));
}

/** Of several pull requests, only those that need the person are named. */
function pullRequestLines(
  { pullRequests, isFollowed, interruption, summary }: Morning & PullRequestStatus,
  { colors, columns }: Display,
): string[] {
  const [first, second] = pullRequests;
  if (!first) return [];
  const indented = (text: string): string[] =>
    wrap(oneLine(text), columns - MARGIN.length).map((line) => MARGIN + line);
  const heading = second ? `${pullRequests.length} pull requests are open` : `Pull request ${oneLine(first.url)}`;
  const command = colors.cyan(`${MARGIN}brood pr --job ${shellWord(summary.name)} --follow`);
  return [
    `${heading}${isFollowed ? " · followed" : ""}`,
    ...(interruption ? [...indented(`Following has stopped. ${interruption}`), command] : []),
    ...pullRequests.flatMap(({ url, notes }) => [
      ...(second && notes[0] ? [oneLine(url)] : []),
      ...notes.flatMap(indented),
    ]),
  ];
}

/** Aligned as a table, without its heading. */
function taskRows(tasks: MorningTask[], job: Job, display: Display): string[] {
  const rows = tasks.map((task) => cellsOf(task, job, display));
  return table(Array(6).fill(""), rows, display).split("\n").slice(1);
}

function noteOn(task: MorningTask | undefined, { colors, columns }: Display): string[] {
  return task?.note ? [colors.dim(clip(MARGIN + oneLine(task.note), Math.min(columns, 400)))] : [];
}

function cellsOf({ task, size, risks, marks }: MorningTask, job: Job, display: Display): string[] {
  const { dim, green, red, yellow } = display.colors;
  const evidence = marks.join(", ");
  return [
    stateLabel(task.outcome, display),
    oneLine(task.key),
    size ? `${green(`+${size.added}`)} ${red(`-${size.removed}`)}` : "",
    risks[0] ? yellow(evidence) : evidence,
    formatTaskSpending(task.usage, job),
    dim(oneLine(task.title)),
  ];
}

/** Tasks that are held up for one reason share its lines, unless a person has to decide on each. */
function groupsOf(tasks: MorningTask[]): MorningTask[][] {
  const groups = new Map<string, MorningTask[]>();
  for (const line of tasks) {
    const { task, waitsFor, step } = line;
    const isShared = step === "retry" || isBudgetStep(step) || step === "merge" || step === "wait";
    const key =
      waitsFor !== undefined ? `after ${task.next ?? waitsFor}` : isShared ? `${step} ${task.reason}` : `${task.child}`;
    if (!groups.get(key)?.push(line)) groups.set(key, [line]);
  }
  return [...groups.values()];
}

/** At most two lines for the reason, and then the command, with any other way on beside or below it. */
function adviceOn(
  alike: MorningTask[],
  job: string,
  commands: Set<string | undefined>,
  { colors, columns }: Display,
): string[] {
  const [{ task, step, output = "", waitsFor }] = alike as [MorningTask];
  const written = output.split("\n").map(oneLine).filter(Boolean);
  // The guard begins with what matters, and a check ends with it.
  const detail = task.outcome === "held" ? written[0] : written.at(-1);
  const reason = [oneLine(task.reason ?? ""), detail && !task.reason?.includes(detail) && detail]
    .filter(Boolean)
    .join(" ");
  const [first, ...rest] = reason ? wrap(reason, columns - MARGIN.length) : [];
  const lines = [first, rest.join(" ")].flatMap((line) => (line ? clip(MARGIN + line, Math.min(columns, 400)) : []));

  const { child } = task;
  const isShared = alike.length > 1 && waitsFor === undefined && (step === "retry" || step === "merge");
  // The task that it waits for has the same command, unless that was dropped.
  if (waitsFor !== undefined && commands.has(task.next)) return lines;
  const next = isShared ? `brood ${step} --job ${shellWord(job)}` : task.next;
  if (isBudgetStep(step)) return [...lines, ...wrap(MARGIN + BUDGET_ADVICE[step], columns)];
  if (!next) return lines;
  const command = MARGIN + colors.cyan(next);
  if (step !== "decide" && step !== "unblock") return [...lines, command];
  const others = {
    decide: `brood merge ${child} --force, or brood drop ${child}`,
    unblock: `brood send ${child} "ANSWER"`,
  };
  const other = colors.dim(`# or: ${others[step]}`);
  const both = `${command}  ${other}`;
  return [...lines, ...(clip(both, columns) === both ? [both] : [command, clip(MARGIN + other, columns)])];
}
