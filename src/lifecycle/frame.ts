import { printable } from "../failures/printable.js";
import type { Delivery, Report } from "./records.js";

const LONGEST_TEXT = 16_000;

/**
 * A report or message as a model reads it. What broodkit says stands in notes, and the sender's text can neither
 * close the frame nor open another, or a note.
 */
export function frameWith(delivery: Delivery, remarks: string[]): string {
  const repeated = delivery.repeated && "you may have seen this already";
  if (delivery.type === "message") {
    const { id, from, text } = delivery;
    return tag("message", { id, from, repeated }, cut(text, "Ask the sender for the rest."));
  }
  const { id, child, agent, state, text, warnings = [] } = delivery;
  return tag("report", { id, child, agent, state, repeated }, [
    note(failureLines(delivery)),
    ...cut(text, `Read the rest with read_transcript, or with \`brood logs ${child}\`.`),
    ...[...remarks, ...warnings.map((warning) => `Warning: ${warning}`)].map((remark) => note([remark])),
  ]);
}

/** Anyone's text for a model to weigh, in a frame that the text cannot close. */
export function frameMaterial(name: string, attributes: Record<string, string | undefined>, text: string): string {
  return tag(name, attributes, cut(text, "It cannot be read from here."));
}

function failureLines(report: Report): string[] {
  if (report.state !== "failed") return [];
  const { kind, message, provider } = report.error;
  const reset = provider?.resetAt ? `The limit resets at ${provider.resetAt}.` : "";
  return [`It failed (${kind}): ${message}`, reset, report.text && "What it had written:"];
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
