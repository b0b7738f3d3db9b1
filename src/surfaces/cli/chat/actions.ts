import { once } from "node:events";
import { oneLine } from "../../../failures/printable.js";
import { type Child, isLive } from "../../../records.js";
import type { Api } from "../../../supervisor/api.js";
import type { Pending } from "../../pending.js";
import type { Link } from "../daemon-link.js";
import type { Answer } from "../live/request-prompts.js";
import type { Screen } from "../live/screen.js";
import { errorText, noteOf, stderr } from "../output.js";
import { title } from "../view/children.js";
import { exitMessage, type LeadOptions, sendToLead } from "./lead.js";
import { foregroundChildren } from "./status.js";
import { ChatTranscript } from "./transcript.js";

/** What the person does to the lead, in the order in which they did it. A refusal is shown, and the chat goes on. */
export class ChatActions {
  /** The lead first, then its descendants. Empty until the first prompt. */
  tree: Child[] = [];
  /** The requests of that tree. */
  open: Pending[] = [];
  readonly #leaving = new AbortController();
  #transcript: ChatTranscript | undefined;
  #queue = Promise.resolve();
  #following = Promise.resolve();
  #failure: unknown;
  #cancelling = false;

  constructor(
    private readonly link: Link,
    private readonly leadOptions: LeadOptions,
    private readonly screen: Screen,
  ) {}

  get live(): boolean {
    return this.tree[0] !== undefined && isLive(this.tree[0].state);
  }

  get doing(): string | undefined {
    return this.#cancelling ? "cancelling" : this.#transcript?.runningTool;
  }

  /** Shows the end of an earlier conversation, goes on with it, and gives its prompts. */
  async resume(lead: Child): Promise<string[]> {
    const transcript = this.#openTranscript(lead);
    const prompts = await transcript.recap();
    this.#follow(transcript);
    return prompts;
  }

  send(prompt: string): void {
    this.#enqueue(async (api, lead) => {
      const { child, notes } = await sendToLead(api, lead, this.leadOptions, { prompt, background: true });
      for (const note of notes) this.screen.printLines(noteOf(note));
      if (child.unread > 0)
        this.screen.printLines(stderr.colors.dim(`For its next turn: ${oneLine(prompt).slice(0, 200)}`));
      if (!lead) this.#follow(this.#openTranscript(child));
    });
  }

  cancel(): void {
    this.#enqueue(async (api, lead) => {
      if (!lead) return;
      this.#cancelling = true;
      await api.cancel({ id: lead.id }).finally(() => {
        this.#cancelling = false;
      });
    });
  }

  promoteChildren(): void {
    this.#enqueue(async (api, lead) => {
      const tree = lead ? (await api.list({ under: lead.id })).children : [];
      if (tree[0]?.id === lead?.id) await Promise.all(foregroundChildren(tree).map(({ id }) => api.promote({ id })));
    });
  }

  answer(answer: Answer): void {
    this.#enqueue(async (api) => void (await api.answer(answer)));
  }

  readonly leave = (): void => this.#leaving.abort();

  /** Resolves when the person leaves, or the conversation cannot be followed any more. */
  async left(): Promise<void> {
    if (!this.#leaving.signal.aborted) await once(this.#leaving.signal, "abort");
  }

  /** After leaving: finishes what was asked for, and says what goes on. Rejects with what broke the chat. */
  async close(): Promise<void> {
    await this.#queue;
    await this.#following;
    if (this.#failure) throw this.#failure;
    if (!this.#transcript) return;
    this.screen.printLines(`\n${exitMessage(this.#transcript.lead, await this.#transcript.finish())}`);
  }

  #enqueue(act: (api: Api, lead: Child | undefined) => Promise<void>): void {
    this.#queue = this.#queue
      .then(() => this.link.once((api) => act(api, this.#transcript?.lead)))
      .catch((error: unknown) => this.screen.printLines(`${stderr.colors.red("error:")} ${errorText(error)}`));
  }

  #openTranscript(lead: Child): ChatTranscript {
    this.screen.printLines(`${stderr.colors.dim(title(lead))}\n`);
    this.tree = [lead];
    this.#transcript = new ChatTranscript(this.link, lead, (text: string) => this.screen.append(text));
    return this.#transcript;
  }

  #follow(transcript: ChatTranscript): void {
    if (this.#leaving.signal.aborted) return;
    const onTree = (tree: Child[], open: Pending[]): void => {
      this.open = open;
      this.tree = tree;
    };
    this.#following = transcript.follow(onTree, this.#leaving.signal).catch((error: unknown) => {
      this.#failure = error;
      this.leave();
    });
  }
}
