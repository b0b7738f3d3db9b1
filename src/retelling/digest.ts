import type { Message } from "../lifecycle/records.js";
import { passages } from "./passages.js";

const LONGEST_DIGEST = 60_000;
const LONGEST_PASSAGE = 12_000;

/** A conversation retold for an agent that was not there: its first prompt, and as much of its end as fits. */
export function digest(history: Message[]): string {
  // The prompts and reports at the very end are this turn's own, which the agent is about to get in full.
  const past = history.slice(0, history.findLastIndex(({ kind }) => kind !== "prompt" && kind !== "report") + 1);
  const [first = "", ...rest] = passages(past).map(shorten);
  let room = LONGEST_DIGEST - first.length;
  const omitted = rest.findLastIndex(({ length }) => {
    room -= length;
    return room < 0;
  });
  return [
    "<brood-history>",
    "This is the conversation so far, as background. What it shows as done is done: do not do it again.",
    first,
    ...(omitted >= 0 ? [`[${omitted + 1} steps are left out here.]`] : []),
    ...rest.slice(omitted + 1),
    "</brood-history>",
  ].join("\n\n");
}

function shorten(passage: string): string {
  if (passage.length <= LONGEST_PASSAGE) return passage;
  const half = LONGEST_PASSAGE / 2;
  return `${passage.slice(0, half)}\n[…]\n${passage.slice(-half)}`;
}
