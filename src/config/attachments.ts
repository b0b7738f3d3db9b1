import { resolve } from "node:path";
import { type Attachment, BroodError, printable } from "../lifecycle/index.js";
import { type MayRead, readNamedFile } from "./regular-file.js";
import { decodeText } from "./text-file.js";

const MOST_MEGABYTES_TOGETHER = 50;

/** The files for one prompt. */
export function readAttachments(paths: string[], mayRead?: MayRead): Attachment[] {
  let bytes = 0;
  return paths.map((path) => {
    const attachment = readAttachment(path, mayRead);
    const { text, base64 = "" } = attachment;
    bytes += text === undefined ? Buffer.byteLength(base64, "base64") : Buffer.byteLength(text);
    if (bytes <= MOST_MEGABYTES_TOGETHER * 2 ** 20) return attachment;
    const excess = `the attachments are larger than ${MOST_MEGABYTES_TOGETHER} MB together`;
    throw new BroodError("usage", printable(`Cannot attach ${attachment.path}: ${excess}.`));
  });
}

/** A file for a prompt: `text` if it is text, else `base64`. Its content decides what it is, never its name. */
export function readAttachment(given: string, mayRead?: MayRead): Attachment {
  const path = resolve(given);
  const refuse = (fault: string): BroodError => new BroodError("usage", printable(`Cannot attach ${path}: ${fault}.`));
  const bytes = readNamedFile(path, refuse, mayRead);
  const start = bytes.toString("latin1", 0, 12);
  const known = SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  const text = known ? undefined : textOf(bytes);
  if (text !== undefined) return { path, mimeType: "text/plain", text };
  return { path, mimeType: known ?? "application/octet-stream", base64: bytes.toString("base64") };
}

const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG\r\n/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^%PDF-/, "application/pdf"],
];

/** Any bytes decode as something, so binary shows by the control characters that not even a terminal's log holds. */
function textOf(bytes: Buffer): string | undefined {
  const text = decodeText(bytes);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  return /[\x00-\x06\x10-\x19]/.test(text) ? undefined : text;
}
