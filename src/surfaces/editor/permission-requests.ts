import {
  type AgentContext,
  type PermissionOption,
  RequestError,
  type RequestPermissionRequest,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { BroodError, type Child, messageOf, printable } from "../../lifecycle/index.js";
import type { Api } from "../../supervisor/api.js";

const OPTIONS: PermissionOption[] = [
  { optionId: "once", kind: "allow_once", name: "Allow" },
  { optionId: "always", kind: "allow_always", name: "Always allow in this session" },
  { optionId: "deny", kind: "reject_once", name: "Deny" },
];

/** Puts a tree's permission requests to the editor, and takes back those that have closed some other way. */
export class PermissionRequests {
  readonly #asked = new Map<string, AbortController>();

  constructor(
    private readonly client: AgentContext,
    private readonly lead: string,
  ) {}

  update(api: Api, children: Child[]): void {
    const open = new Map(children.flatMap((child) => (child.waiting?.request ? [[child.waiting.request, child]] : [])));
    for (const [request, asking] of this.#asked) {
      if (open.has(request)) continue;
      asking.abort();
      this.#asked.delete(request);
    }
    for (const [request, child] of open) {
      if (this.#asked.has(request)) continue;
      const asking = new AbortController();
      this.#asked.set(request, asking);
      this.#ask(api, request, child, asking.signal).catch((error: unknown) => {
        const closed = asking.signal.aborted || error instanceof BroodError;
        if (!closed) console.error(printable(`The editor did not answer the request ${request}: ${messageOf(error)}`));
      });
    }
  }

  withdrawAll(): void {
    for (const asking of this.#asked.values()) asking.abort();
    this.#asked.clear();
  }

  async #ask(api: Api, request: string, child: Child, cancellationSignal: AbortSignal): Promise<void> {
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
      const params: RequestPermissionRequest = { sessionId, toolCall, options: OPTIONS };
      const waiting = { cancellationSignal, stopWaitingOnCancel: true };
      const { outcome } = await this.client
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
      if (!isOwn) await this.client.notify("session/update", { sessionId, update });
    }
  }
}
