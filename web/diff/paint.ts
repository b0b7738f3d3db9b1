import { diffWordsWithSpace } from "diff";
import type { Line } from "./files.js";
import { highlight, type Piece } from "./syntax.js";

/** Two lines that differ in more words than this are not alike, and marks would only be noise. */
const MOST_EDITS = 16;

/** Each line in the colours of its syntax, with the words marked in which it differs from its counterpart. */
export function paint(lines: Line[], path: string): Map<Line, Piece[]> {
  const painted = new Map<Line, Piece[]>();
  for (const other of ["added", "removed"]) {
    const side = lines.filter(({ kind }) => kind !== other);
    const pieces = highlight(
      side.map(({ text }) => text),
      path,
    );
    for (const [at, line] of side.entries()) painted.set(line, marked(pieces[at] ?? [], line));
  }
  return painted;
}

function marked(pieces: Piece[], { text, counterpart }: Line): Piece[] {
  const changes = counterpart ? diffWordsWithSpace(counterpart, text, { maxEditLength: MOST_EDITS }) : undefined;
  if (!changes?.some(({ added, removed, value }) => !added && !removed && /\w/.test(value))) return pieces;
  const left = [...pieces];
  const result: Piece[] = [];
  for (const { value, added } of changes.filter(({ removed }) => !removed)) {
    for (let wanted = value.length; wanted > 0 && left[0]; ) {
      const { text: whole, classes = "" } = left[0];
      result.push({ text: whole.slice(0, wanted), classes: added ? `${classes} differs` : classes });
      if (whole.length > wanted) left[0] = { text: whole.slice(wanted), classes };
      else left.shift();
      wanted -= whole.length;
    }
  }
  return result;
}
