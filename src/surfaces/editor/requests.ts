import type * as acp from "@agentclientprotocol/sdk";
import { RequestError } from "@agentclientprotocol/sdk";
import { spelledOut } from "../../format.js";
import { BroodError, messageOf, printable } from "../../lifecycle/index.js";
import type { Api, Requests } from "../../supervisor/api.js";
import { commandsFor } from "../answers.js";
import type { Pending } from "../pending.js";

/** The editor at the other end. */
export interface Editor {
  client: acp.AgentContext;
  /** Whether it offers ACP's elicitation by a form. */
  hasForms: boolean;
}

type Answer = Omit<Requests["answer"], "request">;

/** Puts a tree's requests to the editor, and takes back those that have closed some other way. */
export class EditorRequests {
  readonly #asked = new Map<string, AbortController>();

  constructor(
    private readonly editor: Editor,
    private readonly lead: string,
    private readonly show: (markdown: string) => Promise<void>,
  ) {}

  update(api: Api, all: Pending[]): void {
    const open = new Map(all.map((pending) => [pending.request.id, pending]));
    for (const [request, asking] of this.#asked) {
      if (open.has(request)) continue;
      asking.abort();
      this.#asked.delete(request);
    }
    for (const [request, pending] of open) {
      if (this.#asked.has(request)) continue;
      const asking = new AbortController();
      this.#asked.set(request, asking);
      this.#ask(api, pending, asking.signal).catch((error: unknown) => {
        const closed = asking.signal.aborted || error instanceof BroodError;
        if (!closed) console.error(printable(`The editor did not answer the request ${request}: ${messageOf(error)}`));
      });
    }
  }

  withdrawAll(): void {
    for (const asking of this.#asked.values()) asking.abort();
    this.#asked.clear();
  }

  async #ask(api: Api, pending: Pending, signal: AbortSignal): Promise<void> {
    if (pending.request.kind !== "question") return this.#askPermission(api, pending, signal);
    const answer = this.editor.hasForms && (await this.#askByForm(pending, signal));
    await (answer ? api.answer({ request: pending.request.id, ...answer }) : this.show(questionNotice(pending)));
  }

  /** Gives nothing if the form was dismissed, left empty or could not be shown. */
  async #askByForm({ request, child }: Pending, signal: AbortSignal): Promise<Answer | undefined> {
    const message = spelledOut(printable(`${child.name ?? child.id} asks: ${request.asks}`));
    const requestedSchema = formFor(request.options);
    const params: acp.CreateElicitationRequest = { mode: "form", sessionId: this.lead, message, requestedSchema };
    const waiting = { cancellationSignal: signal, stopWaitingOnCancel: true };
    const reply = await this.editor.client.request("elicitation/create", params, waiting).catch((error) => {
      if (error instanceof RequestError && !signal.aborted) return undefined;
      throw error;
    });
    if (reply?.action === "decline") return { allow: false };
    const { option, answer } = Object(reply?.action === "accept" && reply.content);
    const text = [option, answer].filter((part) => typeof part === "string" && part.trim()).join("\n\n");
    return text ? { text } : undefined;
  }

  async #askPermission(api: Api, pending: Pending, signal: AbortSignal): Promise<void> {
    const { client } = this.editor;
    const { child } = pending;
    const { id: request, always } = pending.request;
    const action = await api.action({ request });
    if (!action) return;
    const { call, subject } = allSpelledOut(action);
    const described: acp.ToolCallUpdate = { toolCallId: request, title: subject, ...call };
    const isOwn = child.id === this.lead;
    const title = `${child.name ?? child.id}: ${subject}`;
    const toolCall = isOwn ? described : { ...described, toolCallId: request, title };
    const sessionId = this.lead;
    let allow = false;
    try {
      const params: acp.RequestPermissionRequest = { sessionId, toolCall, options: choices(always) };
      const waiting = { cancellationSignal: signal, stopWaitingOnCancel: true };
      const { outcome } = await client.request("session/request_permission", params, waiting).catch(async (error) => {
        // An editor that cannot ask has not allowed it.
        if (error instanceof RequestError && !signal.aborted) await api.answer({ request, allow: false });
        throw error;
      });
      // A cancel takes the lead's request with it, and a denial could end the turn first.
      if (outcome.outcome === "cancelled" && isOwn) return;
      const picked = outcome.outcome === "selected" ? outcome.optionId : "deny";
      allow = picked === "once" || picked === "always";
      await api.answer({ request, allow, always: picked === "always" });
    } finally {
      // Nothing else of a descendant's tool call is shown, so nothing else would finish it.
      const status = allow ? "completed" : "failed";
      const update = { sessionUpdate: "tool_call_update", toolCallId: request, status } as const;
      if (!isOwn) await client.notify("session/update", { sessionId, update });
    }
  }
}

/** An editor draws a call as it is given, so every text in it is spelled out first. Its id stays as it is. */
function allSpelledOut<Value>(value: Value): Value {
  if (typeof value === "string") return spelledOut(value) as Value;
  if (Array.isArray(value)) return value.map(allSpelledOut) as Value;
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map((field) => (field[0] === "toolCallId" ? field : allSpelledOut(field)));
  return Object.fromEntries(fields) as Value;
}

function choices(always: string | undefined): acp.PermissionOption[] {
  return [
    { optionId: "once", kind: "allow_once", name: "Allow" },
    { optionId: "always", kind: "allow_always", name: `Always allow ${always}` },
    { optionId: "deny", kind: "reject_once", name: "Deny" },
  ];
}

/** Markdown, in which the agent's words are an indented block of code. */
function questionNotice({ request, child }: Pending): string {
  const lines = [request.asks, ...(request.options ?? []).map((option) => `- ${option}`)];
  const quoted = spelledOut(printable(lines.join("\n"))).replace(/^/gm, "    ");
  return `${printable(child.name ?? child.id)} asks:\n\n${quoted}\n\nAnswer in a terminal with ${commandsFor(request)}.`;
}

function formFor(options: string[] | undefined): acp.ElicitationSchema {
  const answer = { type: "string", title: options ? "In your own words" : "Your answer" } as const;
  if (!options) return { type: "object", properties: { answer }, required: ["answer"] };
  return { type: "object", properties: { option: { type: "string", title: "Options", enum: options }, answer } };
}
