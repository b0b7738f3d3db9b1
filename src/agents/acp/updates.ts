import { isDeepStrictEqual } from "node:util";
import { type RunContext, runFailure, sanitize } from "../../lifecycle/index.js";
import type { ToolCall } from "../tool-call.js";
import { isRecord, type Json, listAt, textAt } from "./json.js";
import { sizeOf } from "./message-size.js";

const TOOL_FIELDS = ["title", "kind", "status", "locations", "rawInput"] as const;
const MOST_OPEN_TOOLS = 10_000;
const MAX_OPEN_TOOL_BYTES = 64 * 1024 * 1024;

/** Puts one turn's `session/update`s into the transcript. */
export class Updates {
  /** Whether the agent has said or done anything. */
  acted = false;
  /** Counts the pieces of its text that were not blank. */
  said = 0;
  /** The tool calls that have not finished, as last described. */
  readonly openTools = new Map<string, Json>();
  #openBytes = 0;
  #messageId: unknown;
  /** Of the thought that is being streamed. */
  #thoughtId: unknown;

  /** `onCall` hears of each tool call, as described so far. */
  constructor(
    private readonly context: RunContext,
    private readonly onCall: (call: Json) => void,
  ) {}

  /** Whether the update shows the agent at work. Kinds that are not known here are passed over. */
  record(update: Json): boolean {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        this.#thoughtId = undefined;
        return this.#say(update);
      case "agent_thought_chunk":
        return this.#think(update);
      case "tool_call":
        this.#thoughtId = undefined;
        this.context.endMessage();
        return this.#tool(update);
      case "tool_call_update":
        return this.#tool(update);
      case "plan":
        this.context.record({ kind: "notice", data: { plan: listAt(update, "entries").map(planEntry) } });
        return true;
      case "notice":
        this.context.record({ kind: "notice", text: noticeText(update) });
        return false;
      default:
        return false;
    }
  }

  /** For a call that has ended, whether or not the agent says so. */
  closeTool(toolCallId: string): void {
    const known = this.openTools.get(toolCallId);
    if (known) this.#openBytes -= toolCallId.length + sizeOf(known);
    this.openTools.delete(toolCallId);
  }

  #openTool(toolCallId: string, call: Json): void {
    this.openTools.set(toolCallId, call);
    this.#openBytes += toolCallId.length + sizeOf(call);
    if (this.openTools.size <= MOST_OPEN_TOOLS && this.#openBytes <= MAX_OPEN_TOOL_BYTES) return;
    const message = `The agent has more than ${MOST_OPEN_TOOLS} tool calls, or 64 MiB of them, that have not finished.`;
    throw runFailure("protocol", message);
  }

  #think({ content, messageId = this.#thoughtId }: Json): boolean {
    const text = textOf(content);
    if (text === "") return true;
    const isAnother = this.#thoughtId && messageId && messageId !== this.#thoughtId;
    this.#thoughtId = messageId;
    this.context.record({ kind: "thought", text: isAnother ? `\n\n${text}` : text });
    return true;
  }

  #say(update: Json): boolean {
    const text = textOf(update.content);
    if (text === "") return false;
    const messageId = update.messageId ?? this.#messageId;
    if (messageId !== this.#messageId) this.context.endMessage();
    this.#messageId = messageId;
    this.context.record({ kind: "text", text });
    if (/\S/.test(text)) {
      this.acted = true;
      this.said++;
    }
    return true;
  }

  /** Agents send a running tool's whole output again with each line, so only what changed is kept, and its end. */
  #tool(update: Json): boolean {
    const toolCallId = textAt(update, "toolCallId");
    if (toolCallId === undefined) return false;
    const known = this.openTools.get(toolCallId) ?? {};
    const given = TOOL_FIELDS.filter((key) => isValidField(key, update[key]));
    const changed = given.filter((key) => !isDeepStrictEqual(update[key], known[key]));
    const changes: Json = Object.fromEntries(changed.map((key) => [key, update[key]]));
    const now: Json = { ...known, ...changes, content: update.content ?? known.content };
    const finished = now.status === "completed" || now.status === "failed";
    if (changed.length > 0) this.onCall(now);
    this.closeTool(toolCallId);
    if (!finished) this.#openTool(toolCallId, now);

    if (finished && Array.isArray(now.content)) changes.content = now.content;
    if (Object.keys(changes).length > 0) {
      this.context.record({ kind: "tool", data: { toolCallId, ...changes } satisfies ToolCall });
    }
    this.acted = true;
    return true;
  }
}

function isValidField(field: (typeof TOOL_FIELDS)[number], value: unknown): boolean {
  if (field === "rawInput") return value !== undefined && value !== null;
  if (field === "locations") return Array.isArray(value) && value.every((at) => textAt(at, "path") !== undefined);
  return typeof value === "string";
}

function textOf(content: unknown): string {
  if (isRecord(content) && content.type === "text") return typeof content.text === "string" ? content.text : "";
  const type = textAt(content, "type");
  return type === undefined ? "" : `[${textAt(content, "uri") ?? textAt(content, "resource", "uri") ?? type}]`;
}

function noticeText(notice: Json): string {
  return sanitize(["title", "description"].flatMap((key) => textAt(notice, key) ?? []).join(": "));
}

function planEntry(entry: unknown): { content: string; status: string; priority: string } {
  const field = (key: string, usual: string): string => textAt(entry, key) ?? usual;
  return { content: field("content", ""), status: field("status", "pending"), priority: field("priority", "medium") };
}
