import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { EditorNotice } from "../../agents/acp/editor-session.js";
import { isLive, type Message, type Outcome, type Report } from "../../records.js";
import type { Api, Listing } from "../../supervisor/api.js";
import { reportOf } from "../library/run.js";
import { pendingOf } from "../pending.js";
import { ChildToolCalls } from "./child-tool-calls.js";
import type { ConfigOptions } from "./config-options.js";
import { explain } from "./errors.js";
import type { PendingPrompt } from "./prompt.js";
import { type Editor, EditorRequests } from "./requests.js";
import { TranscriptUpdates } from "./transcript-updates.js";

/** Shows a lead's transcript and its tree to the editor, in order, whether or not a prompt is pending. */
export class UpdateSender {
  /** The prompt whose answer is awaited. */
  pending: PendingPrompt | undefined;
  /** While this is present, updates gather in it. An editor drops those of a session whose id it has yet to get. */
  held: SessionUpdate[] | undefined;
  readonly #updates = new TranscriptUpdates();
  readonly #childCalls: ChildToolCalls;
  readonly #requests: EditorRequests;
  #position = 0;

  constructor(
    private readonly editor: Editor,
    private readonly lead: string,
    private readonly options: ConfigOptions,
  ) {
    this.#childCalls = new ChildToolCalls(lead);
    this.#requests = new EditorRequests(editor, lead, (text) => this.send([this.#updates.quote(text)]));
  }

  /** Shows all that has happened so far. The listing is older than all of it. */
  async catchUp(api: Api): Promise<Listing> {
    const listing = await this.#list(api);
    const open = await pendingOf(api, listing.children);
    for (let more = true; more; ) {
      const page = await api.read({ id: this.lead, after: this.#position });
      for (const message of page.messages) await this.#show(api, message, listing);
      more = page.more;
    }
    await this.#showTree(api, listing);
    this.#requests.update(api, open);
    return listing;
  }

  /** Ends only by throwing, as it does when the connection closes. */
  async follow(api: Api, from: Listing): Promise<never> {
    try {
      for (let listing = from; ; listing = await this.catchUp(api)) await this.#untilChange(api, listing);
    } finally {
      this.#requests.withdrawAll();
    }
  }

  async send(updates: SessionUpdate[]): Promise<void> {
    const { client } = this.editor;
    if (this.held) this.held.push(...updates);
    else for (const update of updates) await client.notify("session/update", { sessionId: this.lead, update });
  }

  #list(api: Api): Promise<Listing> {
    return api.list({ under: this.lead, all: true });
  }

  async #untilChange(api: Api, { children: [lead], revision }: Listing): Promise<void> {
    const done = new AbortController();
    const changes: Promise<unknown>[] = [api.list({ under: this.lead, after: revision }, done.signal)];
    if (lead && isLive(lead.state))
      changes.push(api.read({ id: this.lead, after: this.#position, follow: true }, done.signal));
    await Promise.race(changes).finally(() => done.abort());
  }

  async #show(api: Api, message: Message, listing: Listing): Promise<void> {
    const { kind, data } = message;
    const position = ++this.#position;
    const { update, turnEnded } = ((kind === "notice" && data) || {}) as EditorNotice;
    if (kind === "outcome" || turnEnded) {
      const outcome: Outcome = kind === "outcome" ? (data as Report) : { state: "completed" };
      return this.#end(api, message, outcome, position);
    }
    if (kind === "report") {
      const report = data as Report;
      const isListed = listing.children.some(({ id }) => id === report.child);
      return this.send(this.#childCalls.finish(report, isListed ? listing : await this.#list(api)));
    }
    const updates = this.#updates.add(message);
    if (update?.sessionUpdate === "config_option_update") updates.push(...this.options.replace(update.configOptions));
    if (!(await this.pending?.isEcho(message, position))) await this.send(updates);
  }

  async #end(api: Api, { kind, run }: Message, outcome: Outcome, position: number): Promise<void> {
    const { pending } = this;
    const answers = await pending?.isAnsweredBy(outcome, position);
    await this.send(this.#updates.endTurn());
    if (answers) await this.#showTree(api, await this.#list(api));
    else if (outcome.state === "failed") await this.send([this.#updates.quote(explain(outcome.error))]);
    if (kind === "outcome") await reportOf(api, { id: this.lead, run });
    if (answers) pending?.resolve(outcome);
  }

  async #showTree(api: Api, listing: Listing): Promise<void> {
    await this.send(this.#childCalls.begin(listing));
    for (const due of this.#childCalls.due(listing)) {
      const { value } = await api.wait({ ...due, peek: true });
      await this.send(this.#childCalls.finish(value as Report, listing));
    }
  }
}
