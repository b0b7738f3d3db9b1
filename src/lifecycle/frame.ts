import { printable } from "./failures/printable.js";
import { someOf } from "./failures/some-of.js";
import type { Delivery, Report } from "./records.js";

const LONGEST_TEXT = 16_000;

/**
 * A report or message as a model reads it. What broodkit says stands in notes, and the sender's text can neither
 * close the frame nor open another, or a note.
 */
export function frame(delivery: Delivery): string {
  const repeated = delivery.repeated && "you may have seen this already";
  if (delivery.type === "message") {
    const { id, from, text } = delivery;
    return tag("message", { id, from, repeated }, cut(text, "Ask the sender for the rest."));
  }
  const { id, child, agent, state, text, warnings = [] } = delivery;
  return tag("report", { id, child, agent, state, repeated }, [
    note(failureLines(delivery)),
    ...cut(text, `Read the rest with read_transcript, or with \`brood logs ${child}\`.`),
    note(reviewLines(delivery)),
    note(worktreeLines(delivery)),
    ...warnings.map((warning) => note([`Warning: ${warning}`])),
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

function reviewLines({ review }: Report): string[] {
  if (!review) return [];
  return [
    `Its reviewer, ${review.agent}, ${review.approved ? "approved" : "did not approve"} it (reviews: ${review.rounds}).`,
  ];
}

function worktreeLines({ child, worktree, merge }: Report): string[] {
  if (merge?.state === "merged") return [`Its changes were merged into ${merge.branch ?? "HEAD"}, as ${merge.commit}.`];
  if (!worktree) return [];
  const unmerged =
    merge &&
    merge.state !== "unchanged" &&
    ("reason" in merge ? merge.reason : `it conflicts in ${someOf(merge.files, 10)}`);
  return [
    unmerged ? `It could not be merged: ${unmerged}.` : "",
    `Its changes are not in your directory, but in the worktree ${worktree.path} (branch ${worktree.branch}). ` +
      `\`brood diff ${child}\` shows them, and \`brood merge ${child}\` brings them in.`,
  ];
}

function tag(name: string, attributes: Record<string, string | undefined>, lines: string[]): string {
  const named = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}="${value?.replace(/["<＜﹤>\p{C}]/gu, "_")}"`);
  return `<brood-${name}${named.join("")}>\n${lines.filter(Boolean).join("\n")}\n</brood-${name}>`;
}

function note(lines: string[]): string {
  const text = lines.filter(Boolean).join("\n");
  return text && `<broodkit>${defuse(text)}</broodkit>`;
}

/** An opening bracket, and what follows it up to the next. */
const BRACKETED = /[<＜﹤]([^<＜﹤]*)/gu;
const UNSEEN = /[\p{Cf}\p{DI}\p{M}]/gu;
/** Also with the Cyrillic and Greek letters that look like an o. */
const OUR_TAG = /^[\s/]*br[oоο]{2}d(?:[\p{Pd}_−]|kit)/iu;

/**
 * Disarms our tags, in any spelling that a model would read as one: another case, full-width or bold letters, spaces,
 * invisibles. Escape codes go first, or a terminal that hid one could show a tag that was not there.
 */
export function defuse(text: string): string {
  return printable(text).replace(BRACKETED, (whole, rest: string) =>
    OUR_TAG.test(rest.normalize("NFKD").replace(UNSEEN, "")) ? `&lt;${rest}` : whole,
  );
}

function cut(text: string, howToReadOn: string): string[] {
  if (text.length <= LONGEST_TEXT) return [defuse(text)];
  const kept = truncate(text, LONGEST_TEXT);
  return [defuse(kept), note([`[${text.length - kept.length} more characters were cut. ${howToReadOn}]`])];
}

/** The start of a text, never cut inside a character. */
export function truncate(text: string, longest: number): string {
  return text.slice(0, longest).replace(/[\uD800-\uDBFF]$/, "");
}
