import { printable } from "./failures/printable.js";
import type { Delivery, Report } from "./records.js";

const LONGEST_TEXT = 16_000;

/** A report or message as a model reads it. Its text can neither close the frame nor open another. */
export function frame(delivery: Delivery): string {
  const repeated = delivery.repeated && "you may have seen this already";
  if (delivery.type === "message") {
    const { id, from, text } = delivery;
    return tag("message", { id, from, repeated }, [cut(text, "Ask the sender for the rest.")]);
  }
  const { id, child, agent, state, text, warnings = [] } = delivery;
  return tag("report", { id, child, agent, state, repeated }, [
    ...failureLines(delivery),
    cut(text, `Read the rest with read_transcript, or with \`brood logs ${child}\`.`),
    ...worktreeLines(delivery),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ]);
}

function failureLines(report: Report): string[] {
  if (report.state !== "failed") return [];
  const { kind, message, provider } = report.error;
  return [
    `It failed (${kind}): ${message}`,
    provider?.resetAt ? `The limit resets at ${provider.resetAt}.` : "",
    report.text && "What it had written:",
  ];
}

function worktreeLines({ child, worktree }: Report): string[] {
  if (!worktree) return [];
  return [
    `Its changes are not in your directory, but in the worktree ${worktree.path} (branch ${worktree.branch}). ` +
      `\`brood diff ${child}\` shows them, and \`brood merge ${child}\` brings them in.`,
  ];
}

function tag(name: string, attributes: Record<string, string | undefined>, lines: string[]): string {
  const named = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}="${value?.replace(/["<＜﹤>\p{C}]/gu, "_")}"`);
  const body = lines.filter(Boolean).join("\n");
  return `<brood-${name}${named.join("")}>\n${defuse(body)}\n</brood-${name}>`;
}

const UNSEEN = String.raw`\p{Cf}\p{DI}`;
/** The start of one of our tags in any spelling that a model would read as one: another case, spaces, invisibles. */
const TAG_START = new RegExp(
  String.raw`[<＜﹤](?=[\s/／${UNSEEN}]*${[..."brood"].map((letter) => `${letter}[${UNSEEN}]*`).join("")}[\p{Pd}_])`,
  "giu",
);

/** Disarms our tags. Escape codes go first, or a terminal that hid one could show a tag that was not there. */
export function defuse(text: string): string {
  return printable(text).replace(TAG_START, "&lt;");
}

function cut(text: string, howToReadOn: string): string {
  if (text.length <= LONGEST_TEXT) return text;
  const kept = text.slice(0, LONGEST_TEXT).replace(/[\uD800-\uDBFF]$/, "");
  return `${kept}\n[${text.length - kept.length} more characters were cut. ${howToReadOn}]`;
}
