import type { Key } from "node:readline";
import { formatDuration } from "../../../format.js";
import type { Child } from "../../../records.js";
import type { Pending } from "../../pending.js";
import { draftRows } from "../chat/draft-rows.js";
import { LineEditor } from "../chat/line-editor.js";
import type { Link } from "../daemon-link.js";
import { type Scope, trees } from "../follow.js";
import { errorText, stderr } from "../output.js";
import type { Keyboard } from "./keyboard.js";
import { type Answer, RequestPrompts } from "./request-prompts.js";
import { Screen } from "./screen.js";

/**
 * The footer of a command that waits, and the requests that are put to the person there. It has no prompt of its own:
 * one key answers a permission, and a line opens for words.
 */
export abstract class ProgressView {
  cancelling = false;
  protected readonly screen = new Screen();
  protected readonly prompts = new RequestPrompts(this.screen, (answer) => this.#answer(answer));
  protected readonly closing = new AbortController();
  protected keyboard: Keyboard | undefined;
  /** Those whose requests are followed. */
  protected children: Child[] = [];
  readonly #editor = new LineEditor([], this.#intercept.bind(this), () => this.#refresh());
  readonly #began = performance.now();
  readonly #following: Promise<unknown>[] = [];
  #ticker: NodeJS.Timeout | undefined;
  #open: Pending[] = [];
  #draftFor: string | undefined;

  constructor(protected readonly link: Link) {}

  async stop(): Promise<void> {
    this.closing.abort();
    clearInterval(this.#ticker);
    this.keyboard?.close();
    await Promise.all(this.#following);
    this.screen.setFooter([]);
  }

  /** The lines above the request that is being put. */
  protected abstract footer(): string[];

  protected get elapsed(): string {
    return formatDuration(performance.now() - this.#began);
  }

  /** Until this is called, no footer is drawn. */
  protected drawEvery(milliseconds: number): void {
    this.#ticker = setInterval(() => this.draw(), milliseconds);
  }

  /** Whatever breaks the work breaks the command's wait too, which reports it. */
  protected follow(work: Promise<void>): void {
    this.#following.push(Promise.allSettled([work]));
  }

  protected async putRequests(scope: Scope): Promise<void> {
    for await (const { children, open } of trees(this.link, scope, this.closing.signal)) {
      this.children = children;
      this.#open = open;
      this.#refresh();
    }
  }

  protected press(key: string): void {
    if (this.prompts.wordsFor) this.#editor.feed(key);
    else if (this.prompts.press(key)) this.#refresh();
  }

  protected draw(): void {
    if (!this.#ticker || this.closing.signal.aborted) return;
    const { prompt, wordsFor } = this.prompts;
    const above = prompt ? [...this.footer(), prompt] : this.footer();
    const draft = wordsFor ? draftRows(this.#editor.draft, stderr) : undefined;
    const caret = draft && { ...draft.caret, row: draft.caret.row + above.length };
    this.screen.setFooter([...above, ...(draft?.rows ?? [])], caret);
  }

  #answer(answer: Answer): void {
    this.link.act("answer", answer).catch((error) => this.screen.printLines(errorText(error)));
  }

  #intercept({ name, ctrl, meta }: Key): boolean {
    const words = this.#editor.draft.text.trim();
    if (!this.prompts.wordsFor) return true;
    if (name === "escape") this.prompts.escape();
    // Readline would close on Ctrl-D.
    else if (meta || (name !== "return" && name !== "enter")) return ctrl === true && name === "d";
    else if (words !== "") this.prompts.say(words);
    return true;
  }

  /** What was typed for one request is never offered to the next. */
  #refresh(): void {
    this.prompts.update(this.#open, this.keyboard?.listening ?? false);
    if (this.#draftFor !== this.prompts.wordsFor) this.#editor.clear();
    this.#draftFor = this.prompts.wordsFor;
    this.draw();
  }
}
