import { createInterface, emitKeypressEvents, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { printable } from "../../../failures/printable.js";

/** Readline edits one line, so there a line break is this character, which Unicode never assigns. */
const LINE_BREAK = "\ufdd0";
/** An escape with nothing after it for this long is the Esc key, and not the start of an arrow. */
const ESCAPE_MS = 50;
const HISTORY_SIZE = 500;

export interface Draft {
  text: string;
  cursor: number;
}

/** The prompt that is being written. Readline edits it and keeps its history, but draws nothing. */
export class LineEditor {
  readonly #keys = new PassThrough();
  readonly #line: Interface;
  #pasted: string | undefined;

  /** `intercept` sees each key that is not part of a paste, and says whether it has used it. */
  constructor(earlier: string[], intercept: (key: Key) => boolean, onEdit: () => void) {
    const history = earlier.slice(-HISTORY_SIZE).map(folded).reverse();
    this.#line = createInterface({ input: new PassThrough(), terminal: true, history, historySize: HISTORY_SIZE });
    // Not #line: the interface given here appends keys that arrive together, wherever its cursor stands.
    emitKeypressEvents(this.#keys, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS }));
    this.#keys.on("keypress", (typed: string | undefined, key: Key) => {
      if (this.#pasted !== undefined) this.#paste(key);
      else if (key.name === "paste-start") this.#pasted = "";
      else if (!intercept(key)) this.#edit(typed, key);
      if (this.#pasted === undefined) onEdit();
    });
  }

  get draft(): Draft {
    return { text: this.#line.line.replaceAll(LINE_BREAK, "\n"), cursor: this.#line.cursor };
  }

  /** Takes what the terminal sent. */
  feed(input: string): void {
    this.#keys.write(input);
  }

  /** Empties the draft into the history. */
  commit(): void {
    this.#line.write(null, { name: "enter" });
  }

  /** Also ends a paste whose closing bracket never came. */
  clear(): void {
    this.#pasted = undefined;
    for (const name of ["e", "u"]) this.#line.write(null, { ctrl: true, name });
  }

  #edit(typed: string | undefined, key: Key): void {
    if (key.meta && key.name === "return") this.#line.write(LINE_BREAK);
    else if (key.name && (key.ctrl || key.meta || (typed ?? "") !== printable(typed ?? "")))
      this.#line.write(null, key);
    else this.#line.write(printable(typed ?? ""), key);
  }

  #paste({ name, sequence = "" }: Key): void {
    if (name !== "paste-end") {
      this.#pasted += sequence;
      return;
    }
    this.#line.write(folded(this.#pasted ?? ""));
    this.#pasted = undefined;
  }
}

function folded(text: string): string {
  return printable(text.replace(/\r\n?|[\n\u2028\u2029]/g, LINE_BREAK));
}
