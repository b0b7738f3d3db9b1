import type { PlanEntry, SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { EditorNotice } from "../../agents/acp/editor-session.js";
import type { Message } from "../../records.js";

/** Turns the lead's transcript, given in order, back into session updates. */
export class TranscriptUpdates {
  /** The tool calls of this turn, and whether each has finished. */
  readonly #calls = new Map<string, boolean>();
  /** Whether the last thing shown is text of an earlier message, which what comes next must not run into. */
  #needsBreak = false;
  #endsInText = false;

  /** The caller handles reports and outcomes. */
  add({ kind, text = "", data, opens }: Message): SessionUpdate[] {
    if (opens) this.#needsBreak = this.#endsInText;
    if (kind === "text") return [this.#text(text)];
    if (kind === "thought")
      return this.#ownBlock({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text } });
    if (kind === "tool") return this.#ownBlock(this.#tool(data as ToolCallUpdate));
    if (kind === "prompt") {
      if (data && Object.hasOwn(data, "from")) return [this.quote(`A child says: ${text}`)];
      return text ? this.#ownBlock({ sessionUpdate: "user_message_chunk", content: { type: "text", text } }) : [];
    }
    if (text) return [this.quote(text)];
    const { plan, update } = (data ?? {}) as EditorNotice & { plan?: PlanEntry[] };
    if (plan) return [{ sessionUpdate: "plan", entries: plan }];
    return update ? [update] : [];
  }

  /** What broodkit says, quoted, so that it is not taken for the agent's. */
  quote(text: string): SessionUpdate {
    this.#needsBreak = this.#endsInText;
    const update = this.#text(text.trim().replace(/^/gm, "> "));
    this.#needsBreak = true;
    return update;
  }

  /** Fails the calls that the turn left unfinished, or an editor would show them at work for ever. */
  endTurn(): SessionUpdate[] {
    const unfinished = [...this.#calls].filter(([, finished]) => !finished);
    this.#calls.clear();
    this.#needsBreak = this.#endsInText;
    return unfinished.map(([toolCallId]) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
  }

  #text(piece: string): SessionUpdate {
    const text = this.#needsBreak ? `\n\n${piece}` : piece;
    this.#needsBreak = false;
    this.#endsInText = true;
    return { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  }

  /** For what an editor shows in a place of its own. */
  #ownBlock(update: SessionUpdate): SessionUpdate[] {
    this.#needsBreak = false;
    this.#endsInText = false;
    return [update];
  }

  #tool(call: ToolCallUpdate): SessionUpdate {
    const { toolCallId, status, title } = call;
    const wasFinished = this.#calls.get(toolCallId);
    this.#calls.set(toolCallId, status ? status === "completed" || status === "failed" : (wasFinished ?? false));
    if (wasFinished !== undefined) return { ...call, sessionUpdate: "tool_call_update" };
    return { ...call, title: title ?? "Tool", sessionUpdate: "tool_call" } as SessionUpdate;
  }
}
