import { defuse, frame } from "../lifecycle/frame.js";
import type { Message, Report, ToolCall } from "../lifecycle/records.js";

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

/** One for each prompt, report, message and tool call, however many pieces it came in. */
function passages(messages: Message[]): string[] {
  const all: (() => string)[] = [];
  const tools = new Map<string, Partial<ToolCall>>();
  let speech: string[] | undefined;
  for (const { kind, text = "", data, id, run } of messages) {
    if (kind === "text" && !speech) {
      const pieces: string[] = [];
      speech = pieces;
      all.push(() => defuse(`Agent: ${pieces.join("")}`));
    }
    if (kind === "text") speech?.push(text);
    else if (kind !== "thought") speech = undefined;

    if (kind === "prompt") all.push(() => defuse(`Prompt: ${text}`));
    if (kind === "report") all.push(() => frame(data as Report));
    if (kind === "outcome") all.push(() => `[That run ended: ${(data as Report).state}.]`);
    if (kind === "tool") {
      const call = { ...(text && { title: text }), ...(data as Partial<ToolCall> | undefined) };
      const key = `${run} ${call.toolCallId ?? id}`;
      if (!tools.has(key)) all.push(() => defuse(describeTool(tools.get(key) ?? {})));
      tools.set(key, { ...tools.get(key), ...call });
    }
  }
  return all.map((passage) => passage());
}

function describeTool({ title = "a tool", status, rawInput, content }: Partial<ToolCall>): string {
  const ending = status === "pending" || status === "in_progress" ? "cut off, result unknown" : (status ?? "called");
  const input = rawInput === undefined ? "" : ` ${JSON.stringify(rawInput).slice(0, 300)}`;
  const result = content === undefined ? "" : `\nResult: ${JSON.stringify(content).slice(0, 600)}`;
  return `Tool call (${ending}): ${title}${input}${result}`;
}

function shorten(passage: string): string {
  if (passage.length <= LONGEST_PASSAGE) return passage;
  const half = LONGEST_PASSAGE / 2;
  return `${passage.slice(0, half)}\n[…]\n${passage.slice(-half)}`;
}
