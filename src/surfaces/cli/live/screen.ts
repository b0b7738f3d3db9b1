import { stderr, writeStderr } from "../output.js";
import { clip, wrap } from "../view/text.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const FRAME_MS = 100;

/** A line that never ends is let go at this length, so that redrawing it stays cheap. */
const MAX_HELD_LENGTH = 8000;

/** A place in the footer, from 0. */
export interface Caret {
  row: number;
  column: number;
}

/** Scrolling text on stderr above a footer that is redrawn. The unfinished last line is drawn with the footer. */
export class Screen {
  #unfinished = "";
  #footer: string[] = [];
  #caret: Caret | undefined;
  /** Those above the cursor. */
  #drawnRows = 0;
  #inCode = false;
  #ours = true;

  append(text: string): void {
    const lines = (this.#unfinished + text).split("\n");
    // A thought arrives word by word, each dimmed on its own.
    this.#unfinished = (lines.pop() ?? "").replaceAll("\x1b[22m\x1b[2m", "");
    if (this.#unfinished.length > MAX_HELD_LENGTH) lines.push(this.#takeUnfinished());
    this.#draw(lines.map((line) => this.#flow(line)));
  }

  /** Lines of our own, below all that the agent has written so far. */
  printLines(lines: string): void {
    this.#draw(this.#unfinished ? [this.#flow(this.#takeUnfinished()), lines] : [lines]);
  }

  /** The cursor rests at `caret`, or else below the footer. */
  setFooter(lines: string[], caret?: Caret): void {
    this.#caret = caret;
    this.#footer = lines;
    this.#draw([]);
  }

  /** While the terminal is the shell's, nothing is drawn that would have to be erased. */
  setOurs(ours: boolean): void {
    this.#ours = ours;
    this.#draw([]);
  }

  #takeUnfinished(): string {
    const line = this.#unfinished;
    this.#unfinished = "";
    return line;
  }

  /** Prose is wrapped between words. Code and long words are left to the terminal, so that they can be copied whole. */
  #flow(line: string): string {
    if (line.trimStart().startsWith("```")) this.#inCode = !this.#inCode;
    return this.#inCode || /^\s/.test(line) ? line : wrap(line, stderr.columns, { hard: false }).join("\n");
  }

  #draw(finished: string[]): void {
    const rows = this.#ours ? this.#redrawnRows() : [];
    const erase = this.#drawnRows > 0 ? `\r\x1b[${this.#drawnRows}A\x1b[J` : "";
    // With wrapping off, a row that the terminal measures wider than we do is still one row.
    const redrawn = rows.length > 0 ? `\x1b[?7l${rows.join("\n")}\n\x1b[?7h` : "";
    const climb = this.#caret ? Math.max(Math.min(this.#footer.length - this.#caret.row, rows.length - 1), 0) : 0;
    const rest = climb > 0 ? `\x1b[${climb}A\x1b[${(this.#caret?.column ?? 0) + 1}G` : "";
    writeStderr(erase + finished.map((line) => `${line}\n`).join("") + redrawn + rest);
    this.#drawnRows = rows.length - climb;
  }

  #redrawnRows(): string[] {
    const held = this.#unfinished ? wrap(this.#unfinished, stderr.columns) : [];
    const footer = this.#footer.map((line) => clip(line, stderr.columns));
    // The cursor cannot climb past the top of the window.
    return [...held, ...footer].slice(-Math.max((process.stderr.rows || 24) - 1, 1));
  }
}

/** The frame for this moment. */
export function spinner(): string {
  return stderr.colors.cyan(FRAMES[Math.floor(performance.now() / FRAME_MS) % FRAMES.length]);
}
