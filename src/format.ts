// What the command, a pull request and the dashboard's page all show. The page bundles this, so it imports nothing that needs Node.
import { spelledOut } from "./failures/printable.js";
import type { Request } from "./features/events/index.js";
import type { Job, Usage, Waiting } from "./records.js";

export { escaped, spelledOut } from "./failures/printable.js";

/** "42s", "3m 5s", "2h 10m", "4d 1h". */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds, "m", 60, "s");
  const minutes = Math.round(seconds / 60);
  return minutes < 1440 ? pair(minutes, "h", 60, "m") : pair(Math.round(minutes / 60), "d", 24, "h");
}

/** A moment in local time, with its day unless that is today, and how far off it is. */
export function formatTime(iso: string): string {
  const then = new Date(iso);
  const today = then.toDateString() === new Date().toDateString();
  const day = today ? {} : ({ weekday: "short", month: "short", day: "numeric" } as const);
  const clock = then.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit", timeZoneName: "short" });
  const ahead = then.getTime() - Date.now();
  return `${clock} (${ahead > 0 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`})`;
}

export function formatUsage({ inputTokens, outputTokens, costUsd, estimated }: Usage = {}): string {
  const tokensIn = inputTokens !== undefined && `${inputTokens} tokens in`;
  const tokensOut = outputTokens !== undefined && `${outputTokens} tokens out`;
  return [tokensIn, tokensOut, costUsd !== undefined && formatCost(costUsd, 0.1, estimated)].filter(Boolean).join(", ");
}

/** The cost alone, or the tokens where no cost is known. */
export function formatSpending({ inputTokens = 0, outputTokens = 0, costUsd, estimated }: Usage = {}): string {
  if (costUsd !== undefined) return `${estimated ? "~" : ""}${formatCost(costUsd, 0.1)}`;
  const tokens = inputTokens + outputTokens;
  return tokens > 0 ? `${new Intl.NumberFormat("en", { notation: "compact" }).format(tokens)} tokens` : "";
}

/** What a job has spent, in either of those forms. A cost that leaves out an agent says so, and comes with the tokens. */
export function formatJobSpending({ usage, uncounted }: Job, format = formatSpending): string {
  if (!uncounted || usage?.costUsd === undefined) return format(usage);
  const { costUsd, estimated, ...tokens } = usage;
  const cost = `${format({ costUsd, estimated })} without the unknown cost of ${spelledOut(uncounted.join(" and "))}`;
  return [format(tokens), cost].filter(Boolean).join(", ");
}

/** What a task of that job has spent. Where the job's cost is partial, only tokens compare one task with another. */
export function formatTaskSpending(usage: Usage | undefined, { uncounted }: Job): string {
  return (uncounted && formatSpending({ ...usage, costUsd: undefined })) || formatSpending(usage);
}

/** The way on for the tasks that a budget has stopped, for which there is no command but the job's own. */
export const BUDGET_ADVICE = {
  "raise-budget": "Run the job's command again, with a higher --max-cost or --max-tokens.",
  "change-budget": "Run the job's command again with another limit, such as --timeout.",
};

export function isBudgetStep(step: string | undefined): step is keyof typeof BUDGET_ADVICE {
  return step === "raise-budget" || step === "change-budget";
}

/** To the cent, or to four places below `preciseBelow`. */
export function formatCost(usd: number, preciseBelow: number, estimated = false): string {
  return `$${usd.toFixed(usd < preciseBelow ? 4 : 2)}${estimated ? " (estimated)" : ""}`;
}

/** A tool call's name, with its command or path unless the name already says that. */
export function toolCallLine(name: string, subject: string): string {
  return name.includes(subject.split("/").at(-1) ?? "") ? name : `${name}: ${subject}`;
}

export function waitingPhrase({ on, gate, until }: Waiting): string {
  return `waiting on ${gate ? `the ${gate}` : (AWAITED[on] ?? on)}${until ? ` until ${formatTime(until)}` : ""}`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** The fields of an edit's input that its diff shows better. */
const IN_DIFF = /^(?:content|diff|patch(?:text)?|(?:old|new)_?(?:string|text))$/i;

/** What a permission request is for, then each part of the tool's input that neither that nor the diff shows. */
export function partsOf({ asks, input, diff }: Request): [name: string, value: string][] {
  const [, kind = "", line = asks] = /^(.*?): (.*)$/s.exec(asks) ?? [];
  const isRecord = typeof input === "object" && input !== null;
  const fields: Record<string, unknown> = isRecord ? { ...input } : { input };
  // The one line has lost a command's line breaks, and may end in the input as JSON.
  const command = kind === "execute" && typeof fields.command === "string" && fields.command;
  const subject = command || (input === undefined ? line : line.replace(` ${spelledOut(JSON.stringify(input))}`, ""));
  const rest = Object.entries(fields)
    .filter(([name, value]) => value !== undefined && value !== subject && !isInDiff(name, value, diff))
    .map(([name, value]): [string, string] => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  return [[kind, subject], ...rest];
}

/** An agent may describe only part of a patch as diffs, and a diff does not show that a file is deleted or moved. */
function isInDiff(name: string, value: unknown, diff: string | undefined): boolean {
  if (!diff || typeof value !== "string" || !IN_DIFF.test(name)) return false;
  if (!/^(?:diff|patch)/i.test(name)) return true;
  const shown = new Set(diff.split("\n"));
  const changes = value.split("\n").filter((line) => /^(?:(?!--- |\+\+\+ )[+-]|\*\*\* (?:Delete|Move))/.test(line));
  return changes.every((line) => shown.has(line));
}

const AWAITED: Partial<Record<Waiting["on"], string>> = {
  slot: "a free slot",
  children: "its children",
  answer: "your answer",
  provider: "its provider",
  caller: "a caller",
  merge: "the merge queue",
  tasks: "earlier tasks",
  setup: "its worktree's setup",
};

function pair(amount: number, large: string, ratio: number, small: string): string {
  const rest = amount % ratio;
  return `${Math.floor(amount / ratio)}${large}${rest ? ` ${rest}${small}` : ""}`;
}

export { OUTCOMES } from "./records.js";
