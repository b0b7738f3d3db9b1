import type { Caret } from "../live/screen.js";
import type { Display } from "../output.js";
import { widthOf } from "../view/text.js";
import type { Draft } from "./line-editor.js";

const MARGIN = 2;
const MOST_ROWS = 8;
/** Only this much on each side of the cursor is laid out, so that a long paste costs a key no more. */
const REACH = 1500;

/** The rows of the draft that are around its cursor, and where in them that stands. */
export function draftRows({ text, cursor }: Draft, { colors, columns }: Display): { rows: string[]; caret: Caret } {
  const from = Math.max(0, cursor - REACH);
  const rows = [""];
  let caret = { row: 0, column: MARGIN };
  let column = MARGIN;
  // The cursor can stand after the last character.
  for (const { segment, index } of new Intl.Segmenter().segment(`${text.slice(from, cursor + REACH)}\n`)) {
    const drawn = segment.replace("\t", "  ").replace("\n", "");
    const width = widthOf(drawn);
    if (column + width >= columns && column > MARGIN) {
      column = MARGIN;
      rows.push("");
    }
    if (from + index <= cursor) caret = { row: rows.length - 1, column };
    rows[rows.length - 1] += drawn;
    column = segment === "\n" ? MARGIN : column + width;
    if (segment === "\n") rows.push("");
  }
  const first = Math.max(0, caret.row + 1 - MOST_ROWS);
  const sign = first > 0 || from > 0 ? colors.dim("… ") : colors.cyan("> ");
  const shown = rows.slice(0, -1).slice(first, first + MOST_ROWS);
  const signed = shown.map((row, at) => (at === 0 ? sign : "  ") + row);
  return { rows: signed, caret: { ...caret, row: caret.row - first } };
}
