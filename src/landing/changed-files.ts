import { type Edit, type Git, MODES, type TreeEntry } from "../system/git.js";

/** One file of a change. The text of a side is empty if that side lacks the file, or is too large to be read. */
export interface ChangedFile extends Edit {
  size: number;
  oldSize: number;
  text: string;
  oldText: string;
  /** The change is too large for this file to be read. */
  isUnread: boolean;
}

export interface Line {
  /** From 1. */
  number: number;
  text: string;
}

/** How much of a change is read, in bytes, counting both sides of each file. The smallest files come first. */
export const MOST_READ = 200 * 2 ** 20;

export async function readChangedFiles(git: Git, edits: Edit[]): Promise<ChangedFile[]> {
  const blobsOf = ({ before, after }: Edit): string[] => [before, after].filter(isBlob).map(({ object }) => object);
  const blobs = [...new Set(edits.flatMap(blobsOf))];
  const sizes = byKey(blobs, await git.sizes(blobs));
  const sizeOf = (object: string): number => sizes.get(object) ?? 0;

  let total = 0;
  const read = blobs
    .toSorted((a, b) => sizeOf(a) - sizeOf(b))
    .filter((blob) => {
      total += sizeOf(blob);
      return total <= MOST_READ;
    });
  const texts = byKey(read, await git.texts(read));
  return edits.map((edit) => ({
    ...edit,
    size: sizeOf(edit.after.object),
    oldSize: sizeOf(edit.before.object),
    text: texts.get(edit.after.object) ?? "",
    oldText: texts.get(edit.before.object) ?? "",
    isUnread: isBlob(edit.after) && !texts.has(edit.after.object),
  }));
}

export function isAdded({ before }: Edit): boolean {
  return before.mode === MODES.missing;
}

export function isDeleted({ after }: Edit): boolean {
  return after.mode === MODES.missing;
}

/** The lines that `text` has more often than `other` does, whatever their place and indentation. None is blank. */
export function linesOnlyIn(text: string, other: string): Line[] {
  const counts = new Map<string, number>();
  for (const line of other.split("\n").map((each) => each.trim())) counts.set(line, (counts.get(line) ?? 0) + 1);
  return text.split("\n").flatMap((whole, at) => {
    const line = whole.trim();
    const left = counts.get(line) ?? 0;
    if (left > 0) counts.set(line, left - 1);
    return line && left === 0 ? { number: at + 1, text: whole.trimEnd() } : [];
  });
}

function isBlob({ mode }: TreeEntry): boolean {
  return mode !== MODES.missing && mode !== MODES.submodule;
}

function byKey<Value>(keys: string[], values: Value[]): Map<string, Value | undefined> {
  return new Map(keys.map((key, at) => [key, values[at]]));
}
