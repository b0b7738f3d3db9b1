import type { Message } from "../../lifecycle/index.js";
import { type Passage, passages } from "./passages.js";

const LONGEST_DIGEST = 60_000;
const LONGEST_PASSAGE = 12_000;

/**
 * A conversation as text, for an agent that was not there: its first prompt, and as much of its end as fits.
 * The prompts of a run that has not ended are the current work, so they are always there, and whole.
 */
export function digest(history: Message[], reader: string): string {
  // The reader's prompts and reports at the very end are this turn's own, which it is about to get in full.
  const end = history.findLastIndex(({ kind, child }) => child !== reader || (kind !== "prompt" && kind !== "report"));
  const past = passages(history.slice(0, end + 1));
  const lastOver = past.findLastIndex(({ kind, child }) => kind === "outcome" || child !== reader);
  const isCurrent = (passage: Passage, at: number): boolean => passage.kind === "prompt" && at > lastOver;

  let remaining = LONGEST_DIGEST - LONGEST_PASSAGE;
  const kept: string[] = [];
  for (const [at, passage] of [...past.entries()].reverse()) {
    const text = isCurrent(passage, at) ? passage.text : shorten(passage.text);
    if (!isCurrent(passage, at)) remaining -= text.length;
    if (remaining >= 0 || at === 0 || isCurrent(passage, at)) kept.push(text);
    else if (kept.at(-1) !== LEFT_OUT) kept.push(LEFT_OUT);
  }
  return ["<brood-history>", BACKGROUND, ...kept.reverse(), "</brood-history>"].join("\n\n");
}

const BACKGROUND = "This is the conversation so far, as background. What it shows as done is done: do not do it again.";
const LEFT_OUT = "[Some steps are left out here.]";

function shorten(text: string): string {
  if (text.length <= LONGEST_PASSAGE) return text;
  const half = LONGEST_PASSAGE / 2;
  return `${text.slice(0, half)}\n[…]\n${text.slice(-half)}`;
}
