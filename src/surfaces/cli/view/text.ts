import { createRequire } from "node:module";
import measure from "fast-string-truncated-width";
import { oneLine } from "../../../failures/printable.js";
import type { Display } from "../output.js";

const ASCII = /^[ -~]*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour begins with one
const COLOUR_OR_CHARACTER = /\x1b\[[\d;]*m|\P{M}\p{M}*/gu;

export function widthOf(line: string): number {
  return ASCII.test(line) ? line.length : measure(line).width;
}

/** Cuts a line, which may be coloured, to a number of columns. */
export function clip(line: string, columns: number): string {
  if (line.length <= columns && ASCII.test(line)) return line;
  if (!measure(line, { limit: columns }).truncated) return line;
  // The library can tell where to cut, but is wrong after signs or letters that are not Latin.
  let start = "";
  let room = columns - 1;
  for (const [piece] of line.matchAll(COLOUR_OR_CHARACTER)) {
    room -= widthOf(piece);
    if (room < 0) break;
    start += piece;
  }
  return `${start}…${line.includes("\x1b") ? "\x1b[0m" : ""}`;
}

/** Wraps between words, and if `hard` also inside a word that is too long. */
export function wrap(text: string, columns: number, { hard = true } = {}): string[] {
  if (!Number.isFinite(columns)) return text.split("\n");
  // Loading it is a fifth of a command's start-up, and most commands wrap nothing.
  const { wrapAnsi }: typeof import("fast-wrap-ansi") = createRequire(import.meta.url)("fast-wrap-ansi");
  return wrapAnsi(text, Math.max(columns, 10), { hard }).split("\n");
}

export function indent(text: string, prefix = "  "): string {
  const lines = text.split("\n");
  return lines.map((line) => (line === "" ? prefix.trimEnd() : prefix + line)).join("\n");
}

/** Aligned columns, below a dim heading. One that is empty is left out, and the end of a long row is cut. */
export function table(heading: string[], body: string[][], { colors, columns }: Display): string {
  const rows = [heading.map((title) => title && colors.dim(title)), ...body];
  const widthAt = (at: number): number => rows.reduce((widest, row) => Math.max(widest, widthOf(row[at] ?? "")), 0);
  const widths = heading.map((_, at) => (body.some((row) => row[at]) ? widthAt(at) : 0));
  const cell = (text: string, at: number): string =>
    widths[at] ? text + " ".repeat(widths[at] - widthOf(text) + 2) : "";
  return rows.map((row) => clip(row.map(cell).join("").trimEnd(), columns)).join("\n");
}

/** The patch must be safe for a terminal already. */
export function coloredDiff(patch: string, { colors: { bold, cyan, green, red } }: Display): string {
  const colorOf: Record<string, typeof bold> = { d: bold, "@": cyan, "+": green, "-": red };
  return patch.replace(/^(?:diff |[@+-]).*/gm, (line: string) => colorOf[line.charAt(0)]?.(line) ?? line);
}

export function warningOf(text: string, { colors }: Display): string {
  return `${colors.yellow("warning:")} ${oneLine(text)}`;
}
