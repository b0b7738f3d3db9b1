import type { Key } from "node:readline";
import type { Pending } from "../../pending.js";
import { draftRows } from "../chat/draft-rows.js";
import { LineEditor } from "../chat/line-editor.js";
import type { Link } from "../daemon-link.js";
import { errorText, stderr } from "../output.js";
import { type Answer, RequestPrompts } from "./request-prompts.js";
import type { Screen } from "./screen.js";

/** Requests in a view that has no prompt of its own: one key answers a permission, and a line opens for words. */
export class RequestKeys {
  readonly prompts: RequestPrompts;
  readonly #editor: LineEditor;
  #open: Pending[] = [];
  #canAsk = false;
  #draftFor: string | undefined;

  constructor(
    link: Link,
    private readonly screen: Screen,
    private readonly redraw: () => void,
  ) {
    this.prompts = new RequestPrompts(screen, (answer: Answer) => {
      link.act("answer", answer).catch((error: unknown) => screen.printLines(errorText(error)));
    });
    this.#editor = new LineEditor([], this.#intercept, () => this.#refresh());
  }

  update(open: Pending[], canAsk: boolean): void {
    this.#open = open;
    this.#canAsk = canAsk;
    this.#refresh();
  }

  press(key: string): void {
    if (this.prompts.wordsFor) this.#editor.feed(key);
    else if (this.prompts.press(key)) this.#refresh();
  }

  /** Draws the footer: these lines, and below them the request that is being put. */
  setFooter(lines: string[]): void {
    const { prompt, wordsFor } = this.prompts;
    const above = prompt ? [...lines, prompt] : lines;
    const draft = wordsFor ? draftRows(this.#editor.draft, stderr) : undefined;
    const caret = draft && { ...draft.caret, row: draft.caret.row + above.length };
    this.screen.setFooter([...above, ...(draft?.rows ?? [])], caret);
  }

  readonly #intercept = ({ name, ctrl, meta }: Key): boolean => {
    const words = this.#editor.draft.text.trim();
    if (!this.prompts.wordsFor) return true;
    if (name === "escape") this.prompts.escape();
    // Readline would close on Ctrl-D.
    else if (meta || (name !== "return" && name !== "enter")) return ctrl === true && name === "d";
    else if (words !== "") this.prompts.say(words);
    return true;
  };

  /** What was typed for one request is never offered to the next. */
  #refresh(): void {
    this.prompts.update(this.#open, this.#canAsk);
    if (this.#draftFor !== this.prompts.wordsFor) this.#editor.clear();
    this.#draftFor = this.prompts.wordsFor;
    this.redraw();
  }
}
