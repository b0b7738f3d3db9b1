import type { ChangedFile, Line } from "../diff/files.js";

/** What a line is known again by in a later diff, where it may have another number. */
export interface Anchor {
  path: string;
  text: string;
  isRemoved: boolean;
  number: number;
  /** The texts of the lines above and below it. */
  neighbours: (string | undefined)[];
}

export function anchorOf({ path, hunks }: ChangedFile, line: Line): Anchor {
  const lines = hunks.flat();
  const at = lines.indexOf(line);
  const neighbours = [lines[at - 1]?.text, lines[at + 1]?.text];
  return { path, text: line.text, isRemoved: line.kind === "removed", number: numberOf(line), neighbours };
}

/** Of the lines with that text, the one with the most of its neighbours, and then the nearest. */
export function lineAt({ path, hunks }: ChangedFile, anchor: Anchor): Line | undefined {
  const lines = path === anchor.path ? hunks.flat() : [];
  const found = lines.flatMap((line, at) => {
    if (line.text !== anchor.text || (line.kind === "removed") !== anchor.isRemoved) return [];
    const kept = [lines[at - 1], lines[at + 1]].filter(
      (other, side) => other?.text === (anchor.neighbours[side] ?? undefined),
    );
    return { line, kept: kept.length, distance: Math.abs(numberOf(line) - anchor.number) };
  });
  return found.sort((a, b) => b.kept - a.kept || a.distance - b.distance)[0]?.line;
}

function numberOf({ before, after }: Line): number {
  return after ?? before ?? 0;
}
