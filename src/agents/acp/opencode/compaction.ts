import type { Watch } from "../dialect.js";
import { dig, type Json, listAt, textAt } from "../json.js";
import type { OpenCodeServer } from "./http-client.js";

/**
 * OpenCode streams the summary of a compacted conversation like any answer, and then has the model go on, even if it
 * had finished. The summary is recorded as a thought. So is what follows a finished answer, until work begins again.
 * A `reminder` is added to the message that the conversation now begins with.
 */
export function watchCompaction(server: OpenCodeServer, session: string, reminder?: string): Watch["revise"] {
  const { context } = server;
  let current: { id: string; isSummary: boolean } | undefined;
  /** The model's last message, if no work came after it. */
  let lastSaid: string | undefined;
  let answered = false;

  async function begin(id: string): Promise<void> {
    const info = dig(await server.messageOf(session, id), "info");
    current = { id, isSummary: dig(info, "summary") === true };
    if (!current.isSummary) return;
    context.record({ kind: "notice", text: "OpenCode is compacting its context." });
    if (reminder && !(await server.addText(session, textAt(info, "parentID") ?? "", reminder)))
      context.warn("OpenCode compacted its context, and could not be given its instructions again.");
    answered ||= lastSaid !== undefined && isFinal(await server.messageOf(session, lastSaid));
  }

  function revised(chunk: Json): Json {
    if (current?.isSummary || answered) return { ...chunk, sessionUpdate: "agent_thought_chunk" };
    if (textAt(chunk, "content", "text")?.trim()) lastSaid = current?.id;
    return chunk;
  }

  return (update) => {
    if (update.sessionUpdate === "tool_call" && !(answered && update.title === "todowrite")) {
      answered = false;
      lastSaid = undefined;
    }
    const id = update.sessionUpdate === "agent_message_chunk" ? textAt(update, "messageId") : undefined;
    if (id === undefined) return update;
    return id === current?.id ? revised(update) : begin(id).then(() => revised(update));
  };
}

/** Some providers say `stop` after a tool call too. */
function isFinal(message: unknown): boolean {
  const callsTools = listAt(message, "parts").some((part) => dig(part, "type") === "tool");
  return dig(message, "info", "finish") === "stop" && !callsTools;
}
