import { isUtf8 } from "node:buffer";

/** The text of a file as people save them: UTF-8 or UTF-16, with or without a byte order mark, else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  const decoder = new TextDecoder(encoding);
  // Unless it is streaming, Node 20 and 22 read Windows-1252 as Latin-1, which loses curly quotes and the euro sign.
  return decoder.decode(bytes, { stream: encoding === "windows-1252" }) + decoder.decode();
}

function encodingOf(bytes: Uint8Array): string {
  const [first, second, third] = bytes;
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  if (first === 0xef && second === 0xbb && third === 0xbf) return "utf-8";
  // UTF-16 with no mark shows by the zero half of its first letter.
  if (bytes.length % 2 === 0 && (first === 0) !== (second === 0)) return first === 0 ? "utf-16be" : "utf-16le";
  return isUtf8(bytes) ? "utf-8" : "windows-1252";
}
