import type { AgentContext, ContentBlock, McpServer, PromptResponse } from "@agentclientprotocol/sdk";
import type { Value } from "../../agents/acp/session-options.js";
import { BroodError } from "../../lifecycle/failures/errors.js";
import { printable } from "../../lifecycle/failures/printable.js";
import type { Report } from "../../lifecycle/records.js";
import type { Api } from "../../supervisor/api.js";
import { type Connection, connectDaemon, type DaemonOptions } from "../../supervisor/daemon/client.js";
import { replyTo } from "./errors.js";
import { Expected } from "./pending-prompt.js";
import { Offer } from "./config-options.js";
import { readPrompt } from "./prompt.js";
import { Relay } from "./update-sender.js";

/** An editor's session: one child, and a connection of its own to the daemon, which is made again if it is lost. */
export class EditorSession {
  readonly offer = new Offer();
  #relay: Relay | undefined;
  #connection: Promise<Connection> | undefined;
  #joined: Promise<{ api: Api; relay: Relay }> | undefined;
  #prompting: { cancelled: boolean } | undefined;

  /** Without an `id`, it is a new one. */
  constructor(
    private readonly client: AgentContext,
    private readonly where: DaemonOptions,
    private readonly wanted: { id?: string; agent?: string; mcpServers: McpServer[] },
  ) {}

  /** That of its child, once it has one. */
  get id(): string {
    return this.wanted.id ?? "";
  }

  /** Starts a new session's agent, or replays an earlier session. */
  async open(): Promise<void> {
    const { relay } = await this.#join();
    setImmediate(() => {
      const { held = [] } = relay;
      relay.held = undefined;
      relay.send(held).catch((error: unknown) => relay.expected?.reject(error));
    });
  }

  async prompt(blocks: ContentBlock[]): Promise<PromptResponse> {
    if (this.#prompting) throw new BroodError("refused", "A prompt is still out in this session. Cancel it first.");
    const request = readPrompt(blocks);
    const prompting = { cancelled: false };
    this.#prompting = prompting;
    try {
      const { api, relay } = await this.#join();
      const sentAt = api.send({ id: this.id, ...request }).then(async ({ position }) => {
        // A cancel that came while the run before was ending has missed this one.
        if (prompting.cancelled) await api.cancel({ id: this.id });
        return position;
      });
      relay.expected = new Expected(request.prompt, sentAt);
      const outcome = await relay.expected.outcome;
      return replyTo(request.prompt, prompting.cancelled ? { state: "cancelled" } : outcome);
    } finally {
      this.#prompting = undefined;
      if (this.#relay) this.#relay.expected = undefined;
    }
  }

  async cancel(): Promise<void> {
    if (this.#prompting) this.#prompting.cancelled = true;
    await (await this.#join()).api.cancel({ id: this.id });
  }

  async choose(option: string, value: Value): Promise<void> {
    const chosen = this.offer.choice(option, value);
    await (await this.#join()).api.choose({ id: this.id, ...chosen });
    this.offer.show(chosen);
  }

  /** A run that is live goes on in the background. */
  async leave(): Promise<void> {
    this.#relay?.expected?.resolve({ state: "cancelled" });
    const [connection] = await Promise.allSettled([this.#connection]);
    if (connection.status === "fulfilled") await connection.value?.close();
  }

  #join(): Promise<{ api: Api; relay: Relay }> {
    this.#joined ??= this.#attend().catch(async (error: unknown) => {
      await this.#lose(error);
      throw error;
    });
    return this.#joined;
  }

  async #attend(): Promise<{ api: Api; relay: Relay }> {
    this.#connection = connectDaemon(this.where);
    const { api } = await this.#connection;
    const { id, notes, ...chosen } = await api.attend(this.wanted);
    for (const note of notes) console.error(printable(note));
    this.#relay ??= new Relay(this.client, id, this.offer);
    const relay = this.#relay;
    if (this.wanted.id === undefined) {
      relay.held = [];
      await untilOpen(api, id);
    }
    this.wanted.id = id;
    const listing = await relay.catchUp(api);
    this.offer.show(chosen);
    relay.follow(api, listing).catch((error: unknown) => this.#lose(error));
    return { api, relay };
  }

  async #lose(error: unknown): Promise<void> {
    this.#joined = undefined;
    this.#relay?.expected?.reject(error);
    await this.leave();
  }
}

async function untilOpen(api: Api, id: string): Promise<void> {
  const { value, lease } = await api.wait({ id });
  if (lease !== undefined) await api.acknowledge({ lease });
  replyTo("", value as Report);
}
