import { frame } from "../../frame.js";
import { defuse, type Message, type Report } from "../../lifecycle/index.js";
import type { ToolCall } from "../tool-call.js";

export interface Passage {
  kind: Message["kind"];
  child: string;
  text: string;
}

/** A transcript as a model can read it: a passage for each prompt, report, message and tool call. */
export function passages(messages: Message[]): Passage[] {
  return grouped(messages).map((group) => ({ kind: group[0].kind, child: group[0].child, text: textOf(group) }));
}

type Group = [Message, ...Message[]];

/** The pieces of one text belong together, and so do a tool call and its updates. */
function grouped(messages: Message[]): Group[] {
  const groups: Group[] = [];
  const tools = new Map<string, Group>();
  for (const message of messages.filter(isRetold)) {
    const { kind, child, run, id, data, opens } = message;
    const tool = `${child} ${run} ${(data as ToolCall | undefined)?.toolCallId ?? id}`;
    const last = groups.at(-1);
    const goesOn = kind === "text" && !opens && last?.[0].kind === "text";
    const earlier = kind === "tool" ? tools.get(tool) : goesOn ? last : undefined;
    const group: Group = earlier ?? [message];
    if (earlier) earlier.push(message);
    else groups.push(group);
    if (kind === "tool") tools.set(tool, group);
  }
  return groups;
}

/** Of the notices, a model needs only those that stand for a part that is lost. */
function isRetold({ kind, data }: Message): boolean {
  return kind === "notice" ? (data as { gap?: true } | undefined)?.gap === true : kind !== "thought";
}

function textOf(group: Group): string {
  const [{ kind, text, data }] = group;
  if (kind === "notice") return defuse(`[${text}]`);
  if (kind === "report") return frame(data as Report);
  if (kind === "outcome") return `[That run ended: ${describeOutcome(data as Report)}]`;
  if (kind === "prompt") return defuse(`Prompt: ${text}`);
  if (kind === "text") return defuse(`Agent: ${group.map((piece) => piece.text).join("")}`);
  return defuse(describeTool(Object.assign({ title: text }, ...group.map((update) => update.data))));
}

function describeOutcome(report: Report): string {
  return report.state === "failed"
    ? defuse(`failed (${report.error.kind}). ${report.error.message}`)
    : `${report.state}.`;
}

function describeTool({ title = "a tool", status, rawInput, content }: Partial<ToolCall>): string {
  const ending = status === "pending" || status === "in_progress" ? "cut off, result unknown" : (status ?? "called");
  const input = rawInput === undefined ? "" : ` ${JSON.stringify(rawInput).slice(0, 300)}`;
  const result = content === undefined ? "" : `\nResult: ${JSON.stringify(content).slice(0, 600)}`;
  return `Tool call (${ending}): ${title}${input}${result}`;
}
