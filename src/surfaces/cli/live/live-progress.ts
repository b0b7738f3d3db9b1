import { oneLine } from "../../../failures/printable.js";
import { formatUsage, waitingPhrase } from "../../../format.js";
import type { Message, Report } from "../../../records.js";
import type { Started } from "../../../supervisor/api.js";
import type { Link } from "../daemon-link.js";
import { Cursor } from "../follow.js";
import { errorText, stderr } from "../output.js";
import type { Progress } from "../progress.js";
import { title } from "../view/children.js";
import { TranscriptView } from "../view/transcript.js";
import { CTRL_B, Keyboard } from "./keyboard.js";
import { ProgressView } from "./progress-view.js";
import { FRAME_MS, spinner } from "./screen.js";

/** A child's work as it happens, on a terminal, above a status line. */
export class LiveProgress extends ProgressView implements Progress {
  readonly #view = new TranscriptView(stderr);
  readonly #cursor: Cursor;
  #streamed = "";

  constructor(
    link: Link,
    private readonly started: Started,
    private readonly promotable: boolean,
  ) {
    super(link);
    const { child, position } = started;
    this.#cursor = new Cursor(link, child.id, position);
    this.keyboard = new Keyboard(this.screen, (key) => (key === CTRL_B ? this.#promote() : this.press(key)));
    this.screen.printLines(stderr.colors.dim(title(child)));
    this.drawEvery(FRAME_MS);
    this.follow(this.#stream(this.#cursor.pages(true, this.closing.signal)));
    this.follow(this.putRequests({ under: child.id }));
  }

  async close(report?: Report): Promise<boolean> {
    await this.stop();
    if (report) await Promise.allSettled([this.#stream(this.#cursor.pages(false), report.run)]);
    this.screen.append(this.#view.end());
    const shown = report !== undefined && this.#streamed.includes(report.text.trim());
    if (shown && report.state === "completed") {
      const facts = [`completed in ${this.elapsed}`, formatUsage(report.usage)].filter(Boolean).join(" · ");
      this.screen.printLines(`\n${stderr.colors.green("✓")} ${stderr.colors.dim(facts)}`);
    }
    return shown;
  }

  protected footer(): string[] {
    if (this.prompts.current) return [""];
    const ctrlC = this.started.foreground ? "Ctrl-C cancel" : "Ctrl-C stop waiting";
    const keys = this.promotable ? `Ctrl-B background · ${ctrlC}` : ctrlC;
    const facts = this.keyboard?.listening ? `${this.elapsed} · ${keys}` : this.elapsed;
    return ["", `${spinner()} ${this.#activity()} ${stderr.colors.dim(`· ${facts}`)}`];
  }

  /** The person typed the prompt, and the command prints the outcome. */
  async #stream(pages: AsyncIterable<Message[]>, lastRun = Number.POSITIVE_INFINITY): Promise<void> {
    for await (const messages of pages) {
      const work = messages.filter(({ kind, run }) => run <= lastRun && kind !== "prompt" && kind !== "outcome");
      for (const { kind, text = "" } of work) if (kind === "text") this.#streamed += text;
      this.screen.append(work.map((message) => this.#view.add(message)).join(""));
    }
  }

  #promote(): void {
    if (!this.promotable) return;
    this.link.act("promote", { id: this.started.child.id }).catch((error) => this.screen.printLines(errorText(error)));
  }

  #activity(): string {
    if (this.cancelling) return "cancelling";
    const { id } = this.started.child;
    const waiting = this.children.find((child) => child.id === id)?.waiting;
    const below = this.children.filter((child) => child.id !== id).map((child) => oneLine(child.name ?? child.id));
    if (waiting?.on === "children" && below.length > 0) return `waiting on ${below.join(", ")}`;
    return waiting ? waitingPhrase(waiting) : (this.#view.tools.running ?? "working");
  }
}
