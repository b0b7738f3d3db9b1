import type { ContentBlock, McpServer, PromptResponse } from "@agentclientprotocol/sdk";
import type { Value } from "../../agents/acp/session-options.js";
import { BroodError, printable } from "../../lifecycle/index.js";
import type { Api } from "../../supervisor/api.js";
import { type Connection, connectDaemon, type DaemonOptions } from "../../supervisor/daemon/client.js";
import { reportOf } from "../library/run.js";
import { ConfigOptions } from "./config-options.js";
import { replyTo } from "./errors.js";
import { PendingPrompt, readPrompt } from "./prompt.js";
import type { Editor } from "./requests.js";
import { UpdateSender } from "./update-sender.js";

/** An editor's session: one child, and a connection of its own to the daemon, which is made again if it is lost. */
export class EditorSession {
  readonly options = new ConfigOptions();
  #sender: UpdateSender | undefined;
  #connection: Promise<Connection> | undefined;
  #attached: Promise<{ api: Api; sender: UpdateSender }> | undefined;
  #prompting: { cancelled: boolean } | undefined;

  /** Without an `id`, it is a new one. */
  constructor(
    private readonly editor: Editor,
    private readonly where: DaemonOptions,
    private readonly wanted: { id?: string; agent?: string; mcpServers: McpServer[] },
  ) {}

  /** The id of its child, once it has one. */
  get id(): string {
    return this.wanted.id ?? "";
  }

  /** Starts a new session's agent, or replays an earlier session. */
  async open(): Promise<void> {
    const { sender } = await this.#attach();
    setImmediate(() => {
      const { held = [] } = sender;
      sender.held = undefined;
      sender.send(held).catch((error: unknown) => sender.pending?.reject(error));
    });
  }

  async prompt(blocks: ContentBlock[]): Promise<PromptResponse> {
    if (this.#prompting) throw new BroodError("refused", "A prompt is still out in this session. Cancel it first.");
    const request = readPrompt(blocks);
    const prompting = { cancelled: false };
    this.#prompting = prompting;
    try {
      const { api, sender } = await this.#attach();
      const sentAt = api.send({ id: this.id, ...request }).then(async ({ position }) => {
        // A cancel that came while the run before was ending has missed this one.
        if (prompting.cancelled) await api.cancel({ id: this.id });
        return position;
      });
      sender.pending = new PendingPrompt(request.prompt, sentAt);
      const outcome = await sender.pending.outcome;
      return replyTo(request.prompt, prompting.cancelled ? { state: "cancelled" } : outcome);
    } finally {
      this.#prompting = undefined;
      if (this.#sender) this.#sender.pending = undefined;
    }
  }

  async cancel(): Promise<void> {
    if (this.#prompting) this.#prompting.cancelled = true;
    await (await this.#attach()).api.cancel({ id: this.id });
  }

  async choose(option: string, value: Value): Promise<void> {
    const chosen = this.options.choice(option, value);
    await (await this.#attach()).api.choose({ id: this.id, ...chosen });
    this.options.show(chosen);
  }

  /** A run that is live goes on in the background. */
  async leave(): Promise<void> {
    this.#sender?.pending?.resolve({ state: "cancelled" });
    const [connection] = await Promise.allSettled([this.#connection]);
    if (connection.status === "fulfilled") await connection.value?.close();
  }

  #attach(): Promise<{ api: Api; sender: UpdateSender }> {
    this.#attached ??= this.#connect().catch(async (error: unknown) => {
      await this.#disconnect(error);
      throw error;
    });
    return this.#attached;
  }

  async #connect(): Promise<{ api: Api; sender: UpdateSender }> {
    this.#connection = connectDaemon(this.where);
    const { api } = await this.#connection;
    const { id, notes, ...chosen } = await api.attend(this.wanted);
    for (const note of notes) console.error(printable(note));
    this.#sender ??= new UpdateSender(this.editor, id, this.options);
    const sender = this.#sender;
    if (this.wanted.id === undefined) {
      sender.held = [];
      // A new session begins with an empty prompt. This throws if that run fails.
      replyTo("", await reportOf(api, { id }));
    }
    this.wanted.id = id;
    const listing = await sender.catchUp(api);
    this.options.show(chosen);
    sender.follow(api, listing).catch((error: unknown) => this.#disconnect(error));
    return { api, sender };
  }

  async #disconnect(error: unknown): Promise<void> {
    this.#attached = undefined;
    this.#sender?.pending?.reject(error);
    await this.leave();
  }
}
