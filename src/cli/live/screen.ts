import { wrapAnsi } from "fast-wrap-ansi";
import { stderr } from "../output.js";
import { clip } from "../view/text.js";

/** A line that never ends is let go at this length, so that redrawing it stays cheap. */
const maxHeldLength = 8000;

/**
 * Scrolling text on stderr above a footer that is redrawn. The unfinished last line is drawn with the footer, and
 * joins the scrollback whole, so the terminal wraps it and copying it gives one line.
 */
export class Screen {
  #unfinished = "";
  #footer: string[] = [];
  #drawnRows = 0;

  append(text: string): void {
    const all = this.#unfinished + text;
    const cut = all.lastIndexOf("\n") + 1;
    const tooLong = all.length - cut > maxHeldLength;
    this.#unfinished = tooLong ? "" : joinDimmed(all.slice(cut));
    this.#draw(tooLong ? `${all}\n` : all.slice(0, cut));
  }

  /** Lines of our own. They go above the unfinished line, which they must not split. */
  interject(lines: string): void {
    this.#draw(`${lines}\n`);
  }

  /** With no lines and no unfinished text, the screen is left to others. */
  setFooter(lines: string[]): void {
    this.#footer = lines;
    this.#draw("");
  }

  #draw(finished: string): void {
    const { columns } = stderr;
    const held = this.#unfinished.replaceAll("\t", " ");
    const heldRows = held ? wrapAnsi(held, columns, { hard: true, wordWrap: false, trim: false }).split("\n") : [];
    const footerRows = this.#footer.map((line: string) => clip(line, columns));
    // The cursor cannot climb past the top of the window.
    const rows = [...heldRows, ...footerRows].slice(-Math.max((process.stderr.rows || 24) - 1, 1));
    const erase = this.#drawnRows > 0 ? `\r\x1b[${this.#drawnRows}A\x1b[J` : "";
    // With wrapping off, a row that the terminal measures wider than we do is still one row.
    const redrawn = rows.length > 0 ? `\x1b[?7l${rows.join("\n")}\n\x1b[?7h` : "";
    process.stderr.write(erase + finished + redrawn);
    this.#drawnRows = rows.length;
  }
}

/** A thought arrives word by word, each dimmed on its own. */
function joinDimmed(text: string): string {
  return text.replaceAll("\x1b[22m\x1b[2m", "");
}
