import { type Child, isLive, type Message, type Report } from "../../../records.js";
import type { Listing } from "../../../supervisor/api.js";
import { type Pending, pendingOf } from "../../pending.js";
import { type Link, takeReport } from "../daemon-link.js";
import { Cursor, listings } from "../follow.js";
import { stderr } from "../output.js";
import { TranscriptView } from "../view/transcript.js";

const RECAPPED_RUNS = 3;
const MOST_RECAPPED = 2000;

/** The lead's transcript and its children's reports, as text. A report of the lead's is taken once it is shown. */
export class ChatTranscript {
  readonly #view = new TranscriptView(stderr);
  readonly #cursor: Cursor;
  /** By child of the lead, its last run whose report has been shown. */
  readonly #reported = new Map<string, number>();
  /** The reports that were shown before they entered the lead's transcript. */
  readonly #early = new Set<string>();
  readonly #names = new Map<string, string | undefined>();
  #last: Message["kind"] | undefined;
  #turnEnded = false;

  constructor(
    private readonly link: Link,
    readonly lead: Child,
    private readonly append: (text: string) => void,
  ) {
    this.#cursor = new Cursor(link, lead.id);
  }

  get runningTool(): string | undefined {
    return this.#view.tools.running;
  }

  /** Shows the end of what was said before, and gives all the earlier prompts. */
  async recap(): Promise<string[]> {
    for (const child of (await this.#list()).children) {
      this.#reported.set(child.id, endedRuns(child));
      this.#names.set(child.id, child.name);
    }
    const prompts: string[] = [];
    let recent: Message[] = [];
    for await (const messages of this.#cursor.pages(false)) {
      prompts.push(...messages.flatMap(({ kind, text }) => (kind === "prompt" && text) || []));
      recent = [...recent, ...messages.filter(({ run }) => run > this.lead.run - RECAPPED_RUNS)];
      recent = recent.slice(-MOST_RECAPPED);
    }
    if (recent[0]?.parentId) this.append(`${stderr.colors.dim(`… earlier: brood logs ${this.lead.id}`)}\n\n`);
    await this.#show(recent);
    return prompts;
  }

  /** Through all the lead's runs, whoever begins them, until the signal aborts. `onTree` gets the lead first. */
  async follow(onTree: (tree: Child[], open: Pending[]) => void, signal: AbortSignal): Promise<void> {
    const failed = new AbortController();
    const stop = AbortSignal.any([signal, failed.signal]);
    const fail = (error: unknown): void => failed.abort(error);
    let reading = Promise.resolve();
    let run = 0;
    try {
      for await (const { children } of listings(this.link, { under: this.lead.id, all: true }, stop)) {
        const [lead = this.lead] = children;
        if (lead.run !== run) reading = reading.then(() => this.#read(true, stop)).catch(fail);
        run = lead.run;
        // After a restart of the daemon the tree needs an environment, which any wait supplies. This one returns at once.
        const needsCaller = children.some(({ waiting }) => waiting?.on === "caller");
        if (needsCaller) await this.link.ask("wait", { id: this.lead.id, foreground: true, peek: true });
        await this.#announceReports(children);
        onTree(children, await this.link.persist((api) => pendingOf(api, children, stop)));
      }
    } catch (error) {
      fail(error);
    }
    await reading;
    if (!signal.aborted) throw failed.signal.reason;
  }

  /** Shows what is left, and gives the tree as it stood just before. */
  async finish(): Promise<Listing> {
    const listing = await this.#list();
    await this.#read(false);
    this.append(this.#view.end());
    return listing;
  }

  #list(): Promise<Listing> {
    return this.link.ask("list", { under: this.lead.id, all: true });
  }

  async #read(follow: boolean, signal?: AbortSignal): Promise<void> {
    for await (const messages of this.#cursor.pages(follow, signal)) await this.#show(messages);
  }

  /** A lead that is busy or cancelled has not read a report yet, but the person need not wait for that. */
  async #announceReports(tree: Child[]): Promise<void> {
    for (const child of tree.filter(({ parent }) => parent === this.lead.id)) {
      this.#names.set(child.id, child.name);
      const run = endedRuns(child);
      const isNew = (): boolean => run > (this.#reported.get(child.id) ?? 0);
      if (!isNew()) continue;
      const { value } = await this.link.ask("wait", { id: child.id, run, peek: true });
      if (!isNew() || !("type" in value)) continue;
      const at = new Date().toISOString();
      this.append(this.#draw({ id: value.id, parentId: null, child: child.id, run, at, kind: "report", data: value }));
      this.#early.add(value.id);
    }
  }

  async #show(messages: Message[]): Promise<void> {
    this.append(messages.map((message) => this.#draw(message)).join(""));
    for (const { run } of messages.filter(({ kind }) => kind === "outcome")) {
      const taken = await takeReport(this.link, { id: this.lead.id, run });
      await taken.acknowledge();
    }
  }

  #draw(message: Message): string {
    const { kind } = message;
    const report = message.data as Report;
    if (kind === "report")
      this.#reported.set(report.child, Math.max(report.run, this.#reported.get(report.child) ?? 0));
    if ((kind === "report" && this.#early.has(report.id)) || (kind === "outcome" && isUneventful(report))) {
      this.#turnEnded = true;
      return this.#view.end();
    }
    const name = kind === "report" && this.#names.get(report.child);
    const text = this.#view.add(name ? { ...message, data: { ...report, child: name } } : message);
    if (text === "") return "";
    // What was left out separated two turns, whose words would otherwise run together.
    const gap = this.#turnEnded && kind === this.#last && kind !== "report" ? "\n" : "";
    this.#turnEnded = false;
    this.#last = kind;
    return gap + text;
  }
}

function endedRuns({ state, run }: Child): number {
  return isLive(state) ? run - 1 : run;
}

function isUneventful({ state, warnings, worktree }: Report): boolean {
  return state === "completed" && !warnings && !worktree;
}
