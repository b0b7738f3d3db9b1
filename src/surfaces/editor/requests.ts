import {
  type AgentContext,
  type PermissionOption,
  RequestError,
  type RequestPermissionRequest,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { BroodError, messageOf, printable } from "../../lifecycle/index.js";
import type { Api } from "../../supervisor/api.js";
import type { Pending } from "../pending.js";
import { askByForm, questionNotice } from "./questions.js";

/** The editor at the other end. */
export interface Editor {
  client: AgentContext;
  /** Whether it offers ACP's elicitation by a form. */
  hasForms: boolean;
}

/** Puts a tree's requests to the editor, and takes back those that have closed some other way. */
export class EditorRequests {
  readonly #asked = new Map<string, AbortController>();

  constructor(
    private readonly editor: Editor,
    private readonly lead: string,
    private readonly show: (markdown: string) => Promise<void>,
  ) {}

  update(api: Api, all: Pending[]): void {
    const open = new Map(all.map((pending: Pending) => [pending.request.id, pending]));
    for (const [request, asking] of this.#asked) {
      if (open.has(request)) continue;
      asking.abort();
      this.#asked.delete(request);
    }
    for (const [request, pending] of open) {
      if (this.#asked.has(request)) continue;
      const asking = new AbortController();
      this.#asked.set(request, asking);
      const asked =
        pending.request.kind === "question"
          ? this.#askQuestion(api, pending, asking.signal)
          : this.#askPermission(api, pending, asking.signal);
      asked.catch((error: unknown) => {
        const closed = asking.signal.aborted || error instanceof BroodError;
        if (!closed) console.error(printable(`The editor did not answer the request ${request}: ${messageOf(error)}`));
      });
    }
  }

  withdrawAll(): void {
    for (const asking of this.#asked.values()) asking.abort();
    this.#asked.clear();
  }

  async #askQuestion(api: Api, pending: Pending, signal: AbortSignal): Promise<void> {
    const { client, hasForms } = this.editor;
    const answer = hasForms && (await askByForm(client, this.lead, pending, signal));
    await (answer ? api.answer(answer) : this.show(questionNotice(pending)));
  }

  async #askPermission(api: Api, pending: Pending, cancellationSignal: AbortSignal): Promise<void> {
    const { client } = this.editor;
    const { child } = pending;
    const { id: request, always } = pending.request;
    const action = await api.action({ request });
    if (!action) return;
    const { call, subject } = action;
    const described: ToolCallUpdate = { toolCallId: request, title: subject, ...call };
    const isOwn = child.id === this.lead;
    const toolCall = isOwn
      ? described
      : { ...described, toolCallId: request, title: `${child.name ?? child.id}: ${subject}` };
    const sessionId = this.lead;
    let allow = false;
    try {
      const params: RequestPermissionRequest = { sessionId, toolCall, options: choices(always) };
      const waiting = { cancellationSignal, stopWaitingOnCancel: true };
      const { outcome } = await client
        .request("session/request_permission", params, waiting)
        .catch(async (error: unknown) => {
          // An editor that cannot ask has not allowed it.
          if (error instanceof RequestError && !cancellationSignal.aborted) await api.answer({ request, allow: false });
          throw error;
        });
      // A cancel takes the lead's request with it, and a denial could end the turn first.
      if (outcome.outcome === "cancelled" && isOwn) return;
      const picked = outcome.outcome === "selected" ? outcome.optionId : "deny";
      allow = picked === "once" || picked === "always";
      await api.answer({ request, allow, always: picked === "always" });
    } finally {
      // Nothing else of a descendant's tool call is shown, so nothing else would finish it.
      const update = {
        sessionUpdate: "tool_call_update",
        toolCallId: request,
        status: allow ? "completed" : "failed",
      } as const;
      if (!isOwn) await client.notify("session/update", { sessionId, update });
    }
  }
}

function choices(always: string | undefined): PermissionOption[] {
  return [
    { optionId: "once", kind: "allow_once", name: "Allow" },
    { optionId: "always", kind: "allow_always", name: `Always allow ${always}` },
    { optionId: "deny", kind: "reject_once", name: "Deny" },
  ];
}
