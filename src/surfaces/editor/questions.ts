import {
  type AgentContext,
  type CreateElicitationRequest,
  type ElicitationSchema,
  RequestError,
} from "@agentclientprotocol/sdk";
import { printable } from "../../lifecycle/index.js";
import type { Requests } from "../../supervisor/api.js";
import { commandsFor } from "../answers.js";
import type { Pending } from "../pending.js";

/** Asks in the editor's form. Gives nothing if the form was dismissed, left empty or could not be shown. */
export async function askByForm(
  client: AgentContext,
  sessionId: string,
  { request, child }: Pending,
  cancellationSignal: AbortSignal,
): Promise<Requests["answer"] | undefined> {
  const message = printable(`${child.name ?? child.id} asks: ${request.asks}`);
  const params: CreateElicitationRequest = {
    mode: "form",
    sessionId,
    message,
    requestedSchema: formFor(request.options),
  };
  const waiting = { cancellationSignal, stopWaitingOnCancel: true };
  const reply = await client.request("elicitation/create", params, waiting).catch((error: unknown) => {
    if (error instanceof RequestError && !cancellationSignal.aborted) return undefined;
    throw error;
  });
  if (reply?.action === "decline") return { request: request.id, allow: false };
  const { option, answer } = Object(reply?.action === "accept" && reply.content);
  const text = [option, answer].filter((part: unknown) => typeof part === "string" && part.trim()).join("\n\n");
  return text ? { request: request.id, text } : undefined;
}

/** Markdown, in which the agent's words are an indented block of code. */
export function questionNotice({ request, child }: Pending): string {
  const lines = [request.asks, ...(request.options ?? []).map((option: string) => `- ${option}`)];
  const quoted = printable(lines.join("\n")).replace(/^/gm, "    ");
  return `${printable(child.name ?? child.id)} asks:\n\n${quoted}\n\nAnswer in a terminal with ${commandsFor(request)}.`;
}

function formFor(options: string[] | undefined): ElicitationSchema {
  const answer = { type: "string", title: options ? "In your own words" : "Your answer" } as const;
  if (!options) return { type: "object", properties: { answer }, required: ["answer"] };
  return { type: "object", properties: { option: { type: "string", title: "Options", enum: options }, answer } };
}
