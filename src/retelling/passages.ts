import { defuse, frame } from "../lifecycle/frame.js";
import type { Message, Report, ToolCall } from "../lifecycle/records.js";

/** A transcript as a model can read it: a passage for each prompt, report, message and tool call, however many pieces it came in. */
export function passages(messages: Message[]): string[] {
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
