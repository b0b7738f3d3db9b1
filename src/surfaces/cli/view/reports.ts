import { existsSync } from "node:fs";
import { type Failure, type FailureKind, NOT_THE_TASK, START_ANEW } from "../../../failures/failure.js";
import { oneLine, printable } from "../../../failures/printable.js";
import { counted, formatTime } from "../../../format.js";
import { type Delivery, isLeft, type Report, type TaskOutcome } from "../../../records.js";
import type { Display } from "../output.js";
import { stateLabel } from "./children.js";
import { detailOf, evidenceOf } from "./merges.js";
import { clip, indent, warningOf, wrap } from "./text.js";

/** A report or message under a heading. Its text is indented, so it cannot pass for a heading or a remark of ours. */
export function framed(delivery: Delivery, display: Display): string {
  const { bold, dim } = display.colors;
  const repeated = delivery.repeated ? dim(" (repeated)") : "";
  const text = printable(delivery.text).trimEnd();
  const body = text ? [indent(text)] : [];
  if (delivery.type === "message")
    return [`Message from ${bold(oneLine(delivery.from))}${repeated}`, ...body].join("\n");
  const heading = `Report from ${bold(delivery.child)} (${oneLine(delivery.agent)}): ${stateLabel(delivery.state, display)}`;
  return [heading + repeated, ...body, ...reportRemarks(withoutRedBranchOutput(delivery), display)].join("\n");
}

/** A report of a job, below a line that says which piece of work it is about. */
export function titled(report: Report, about: string, display: Display): string {
  const title = `${display.colors.bold(report.row ? `Row ${report.row}:` : "Task:")} ${oneLine(about)}`;
  return `${clip(title, display.columns)}\n${framed(report, display)}`;
}

/** "landed  store: Keep uploads in SQLite (proven)", above any warnings. */
export function taskLine(report: Report, key: string, title: string, display: Display): string {
  const { state, outcome = state, evidence, warnings = [] } = report;
  const line = taskHeading(outcome, key, title, display);
  const shown = outcome === "landed" && evidence ? ` (${evidence})` : "";
  const below = warnings.map((warning) => indent(warningOf(warning, display), " ".repeat(10)));
  return [clip(line, display.columns - shown.length) + display.colors.dim(shown), ...below].join("\n");
}

/** "landed    store: Keep uploads in SQLite". */
export function taskHeading(outcome: TaskOutcome, key: string, title: string, display: Display): string {
  const gap = " ".repeat(Math.max(10 - outcome.length, 1));
  return `${stateLabel(outcome, display)}${gap}${oneLine(key)}: ${oneLine(title)}`;
}

/** What there is to say of a report beside its text: its warnings, and why it failed. */
export function reportRemarks(report: Report, display: Display, model?: string): string[] {
  const warnings = (report.warnings ?? []).map((warning) => warningOf(warning, display));
  const remarks = [...warnings, ...reviewLines(report, display), ...worktreeLines(report, display)];
  return report.state === "failed" ? [...remarks, failureCard(report, display, model)] : remarks;
}

function reviewLines({ review }: Report, { colors }: Display): string[] {
  if (!review) return [];
  const { agent, approved, rounds } = review;
  if (rounds === 0) return [`${colors.dim("review:")}   no verdict from ${oneLine(agent)}`];
  const verdict = `${approved ? "approved" : "not approved"} by ${oneLine(agent)}`;
  return [`${colors.dim("review:")}   ${verdict}, after ${counted(rounds, "review")}`];
}

/** What a red branch's check wrote would be the same in every report. */
function withoutRedBranchOutput(report: Report): Report {
  const { merge } = report;
  return merge?.state === "refused" ? { ...report, merge: { ...merge, output: undefined } } : report;
}

function worktreeLines(report: Report, { colors }: Display): string[] {
  const { child, state, worktree, merge, next, outcome, evidence } = report;
  if (merge?.state === "held" && merge.gate === "result") {
    const ways = `${colors.cyan(`brood send ${child} TEXT`)} to answer it${next ? `, or ${colors.cyan(next)}` : ""}`;
    return [`${colors.yellow("blocked:")}  ${oneLine(merge.reason)}`, `${colors.dim("next:")}     ${ways}`];
  }
  if (outcome === "unneeded") return [`${colors.dim("unneeded:")} nothing had to change`];
  if (merge?.state === "merged")
    return [
      `${colors.dim("merged:")}   into ${oneLine(merge.branch ?? "")}, as ${merge.commit.slice(0, 8)}${evidence ? ` (${evidence})` : ""}`,
    ];
  // A report still names a worktree that has been discarded since.
  if (!worktree || !existsSync(worktree.path)) return [];
  const why = merge && isLeft(merge) ? [colors.red(`${merge.state}:`.padEnd(10)) + detailOf(merge)] : [];
  // A failure's card ends with the next step.
  const then = next && state !== "failed" ? `, then ${colors.cyan(next)}` : "";
  return [
    ...why,
    ...(merge ? evidenceOf(merge) : []).map((text) => indent(text, " ".repeat(12))),
    `${colors.dim("worktree:")} ${oneLine(worktree.path)} (branch ${oneLine(worktree.branch)})`,
    `${colors.dim("next:")}     ${colors.cyan(`brood diff ${child}`)}${then}`,
  ];
}

function failureCard(report: Report & { error: Failure }, { colors, columns }: Display, model?: string): string {
  const { kind, message, hint, provider } = report.error;
  const fact = (name: string, value: string | undefined): string[] =>
    wrap(oneLine(value ?? ""), columns - 10)
      .filter(Boolean)
      .map((line, at) => colors.dim((at === 0 ? name : "").padEnd(8)) + line);
  const lines = [
    ...wrap(printable(message).trim(), columns - 2),
    ...fact("model", provider?.modelId ? [provider.providerId, provider.modelId].filter(Boolean).join("/") : model),
    ...fact("resets", provider?.resetAt && formatTime(provider.resetAt)),
    ...fact("hint", hint),
    // Never wrapped: these are to be copied.
    ...(provider?.remediationUrl ? [`${colors.dim("see     ")}${oneLine(provider.remediationUrl)}`] : []),
  ];
  const title = `${colors.bold(HEADLINES[kind] ?? "The run failed")} ${colors.dim(`(${oneLine(report.agent)}, ${kind})`)}`;
  const ways = nextCommands(report).map(([name, command]) => colors.dim(name.padEnd(8)) + colors.cyan(command));
  const edged = [...lines, ...ways].map((line, at, all) => `${colors.red(at < all.length - 1 ? "│" : "╰")} ${line}`);
  return [`${colors.red("╭")} ${title}`, ...edged].join("\n");
}

/** The commands that go on from a failure. To resume with an unknown model or a spent budget would fail again. */
function nextCommands({ child, next, outcome, error }: Report & { error: Failure }): [string, string][] {
  const { kind, hint } = error;
  const resume: [string, string] = ["next", next ?? `brood retry ${child}`];
  const handOver: [string, string] = ["switch", `brood retry ${child} -a AGENT[:MODEL]`];
  if (kind === "blocked") return next ? [["next", next]] : [];
  if (kind === "budget" || hint === START_ANEW || (outcome === "landed" && !next)) return [];
  if (kind === "model") return [handOver];
  return NOT_THE_TASK.includes(kind) ? [handOver, resume] : [resume];
}

const HEADLINES: Partial<Record<FailureKind, string>> = {
  quota: "Usage limit reached",
  rate_limit: "Rate limited",
  billing: "Billing problem",
  auth: "Credentials refused",
  model: "Model unavailable",
  overloaded: "Provider overloaded",
  network: "Provider unreachable",
  context_overflow: "Context full",
  refusal: "The model refused",
  truncated: "Answer cut short",
  empty: "No answer",
  denied: "Permission denied",
  review: "Not approved",
  blocked: "Not begun",
  launch: "The agent did not start",
  crashed: "The agent crashed",
  timeout: "Timed out",
  stalled: "The agent stalled",
  budget: "Budget spent",
  interrupted: "Interrupted",
};
