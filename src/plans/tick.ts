import { isUtf8 } from "node:buffer";
import { decodeText } from "../config/text-file.js";
import { BroodError } from "../failures/errors.js";
import type { Item } from "./plan.js";
import { fileOf, readText } from "./read.js";
import { taskFolder } from "./readers/task-files.js";

/** Where a task stands in a plan. */
export interface PlanEntry {
  /** The task's own file, from the top of the checkout. */
  file: string;
  key: string;
  /** It is one of a folder of task files. */
  isInFolder?: boolean;
  tag?: string;
}

/** The file with that task marked as finished, and every other byte as it was. Nothing, if it has no such open task. */
export function ticked(bytes: Buffer, entry: PlanEntry): Buffer | undefined {
  const text = decodeText(bytes);
  const ticks = itemsIn(text, entry).find(({ key, status }) => key === entry.key && status === "open")?.ticks;
  if (!ticks?.length) return undefined;

  const encode = encoderFor(bytes);
  const mark = bytes.length - encode(text).length;
  const [lineEnd = "\n"] = /\r\n?|\n/.exec(text) ?? [];
  const byteAt = (offset: number): number => mark + encode(text.slice(0, originalOffset(text, offset))).length;
  return ticks
    .toSorted((a, b) => b.offset - a.offset)
    .reduce((rest, { offset, length, text: tick }) => {
      const parts = [
        rest.subarray(0, byteAt(offset)),
        encode(tick.replace("\n", lineEnd)),
        rest.subarray(byteAt(offset + length)),
      ];
      return Buffer.concat(parts);
    }, bytes);
}

/** The branch may have the plan in a state that cannot be read. That keeps no work from landing. */
function itemsIn(text: string, { file, isInFolder, tag }: PlanEntry): Item[] {
  try {
    return (isInFolder ? taskFolder([fileOf(file, text)], []) : readText(file, text, tag))?.items ?? [];
  } catch (error) {
    if (error instanceof BroodError) return [];
    throw error;
  }
}

/** Of Windows-1252 it gives only the right length for any text, and the right bytes for ASCII, which is all a tick has. */
function encoderFor(bytes: Buffer): (text: string) => Buffer {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return (text) => Buffer.from(text, "utf16le");
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return (text) => Buffer.from(text, "utf16le").swap16();
  return (text) => Buffer.from(text, isUtf8(bytes) ? "utf8" : "latin1");
}

/** A reader counts each line end as one character. */
function originalOffset(text: string, offset: number): number {
  let shifted = offset;
  for (const { index } of text.matchAll(/\r\n/g)) if (index < shifted) shifted++;
  return shifted;
}
