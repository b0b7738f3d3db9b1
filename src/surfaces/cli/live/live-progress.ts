import type { Child, Message, Report } from "../../../records.js";
import type { Api, Started } from "../../../supervisor/api.js";
import { formatDuration, formatUsage, waitingPhrase } from "../../format.js";
import { pendingOf } from "../../pending.js";
import type { Link } from "../daemon-link.js";
import { Cursor, listings } from "../follow.js";
import { errorText, stderr } from "../output.js";
import type { Progress } from "../progress.js";
import { title } from "../view/children.js";
import { oneLine } from "../view/text.js";
import { TranscriptView } from "../view/transcript.js";
import { CTRL_B, Keyboard } from "./keyboard.js";
import { RequestKeys } from "./request-keys.js";
import { Screen } from "./screen.js";
import { FRAME_MS, spinner } from "./spinner.js";

/** A child's work as it happens, on a terminal, above a status line. */
export class LiveProgress implements Progress {
  readonly #screen = new Screen();
  readonly #view = new TranscriptView(stderr);
  readonly #requests: RequestKeys;
  readonly #keyboard = new Keyboard(this.#screen, (key: string) => this.#press(key));
  readonly #ticker = setInterval(() => this.#drawStatus(), FRAME_MS);
  readonly #closing = new AbortController();
  readonly #began = performance.now();
  readonly #cursor: Cursor;
  readonly #watching: Promise<unknown>;
  #tree: Child[] = [];
  #streamed = "";
  #cancelling = false;

  constructor(
    private readonly link: Link,
    private readonly started: Started,
    private readonly promotable: boolean,
  ) {
    const { child, position } = started;
    this.#requests = new RequestKeys(link, this.#screen, () => this.#drawStatus());
    this.#cursor = new Cursor(link, child.id, position);
    this.#screen.printLines(stderr.colors.dim(title(child)));
    // Whatever breaks these breaks the command's wait too, which reports it.
    this.#watching = Promise.allSettled([this.#followTranscript(), this.#followTree()]);
  }

  cancelling(): void {
    this.#cancelling = true;
  }

  async close(report?: Report): Promise<boolean> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    this.#keyboard.close();
    await this.#watching;
    if (report) await Promise.allSettled([this.#catchUp(report.run)]);
    this.#screen.append(this.#view.end());
    this.#screen.setFooter([]);
    const shown = report !== undefined && this.#streamed.includes(report.text.trim());
    if (shown && report.state === "completed") this.#sayCompleted(report);
    return shown;
  }

  async #followTranscript(): Promise<void> {
    for await (const messages of this.#cursor.pages(true, this.#closing.signal)) this.#show(messages);
  }

  async #catchUp(run: number): Promise<void> {
    for await (const messages of this.#cursor.pages(false)) {
      this.#show(messages.filter((message: Message) => message.run <= run));
    }
  }

  async #followTree(): Promise<void> {
    const { signal } = this.#closing;
    for await (const { children } of listings(this.link, { under: this.started.child.id }, signal)) {
      this.#tree = children;
      const open = await this.link.persist((api: Api) => pendingOf(api, children, signal));
      this.#requests.update(open, this.#keyboard.listening);
    }
  }

  /** The person typed the prompt, and the command prints the outcome. */
  #show(messages: Message[]): void {
    const work = messages.filter(({ kind }: Message) => kind !== "prompt" && kind !== "outcome");
    for (const { kind, text = "" } of work) if (kind === "text") this.#streamed += text;
    this.#screen.append(work.map((message: Message) => this.#view.add(message)).join(""));
  }

  #press(key: string): void {
    if (key !== CTRL_B) this.#requests.press(key);
    else if (this.promotable) {
      const promoting = this.link.act("promote", { id: this.started.child.id });
      promoting.catch((error: unknown) => this.#screen.printLines(errorText(error)));
    }
  }

  #drawStatus(): void {
    if (this.#closing.signal.aborted) return;
    const { dim } = stderr.colors;
    const elapsed = performance.now() - this.#began;
    const ctrlC = this.started.foreground ? "Ctrl-C cancel" : "Ctrl-C stop waiting";
    const keys = this.promotable ? `Ctrl-B background · ${ctrlC}` : ctrlC;
    const facts = this.#keyboard.listening ? `${formatDuration(elapsed)} · ${keys}` : formatDuration(elapsed);
    const status = `${spinner()} ${this.#activity()} ${dim(`· ${facts}`)}`;
    this.#requests.setFooter(this.#requests.prompts.current ? [""] : ["", status]);
  }

  #activity(): string {
    if (this.#cancelling) return "cancelling";
    const { id } = this.started.child;
    const waiting = this.#tree.find((child: Child) => child.id === id)?.waiting;
    const below = this.#tree.filter((child: Child) => child.id !== id);
    if (waiting?.on === "children" && below.length > 0) {
      return `waiting on ${below.map((child: Child) => oneLine(child.name ?? child.id)).join(", ")}`;
    }
    return waiting ? waitingPhrase(waiting) : (this.#view.tools.running ?? "working");
  }

  #sayCompleted({ usage }: Report): void {
    const facts = [`completed in ${formatDuration(performance.now() - this.#began)}`, formatUsage(usage)];
    this.#screen.printLines(`\n${stderr.colors.green("✓")} ${stderr.colors.dim(facts.filter(Boolean).join(" · "))}`);
  }
}
