import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** The text of a file as people save them: UTF-8 or UTF-16, with or without a byte order mark, else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  // The second argument counts only where there is no mark. Detectors such as chardet miss unmarked UTF-16 in a short
  // file, so it is known by the zero half of its first letter.
  const isUtf16 = bytes.length % 2 === 0 && (bytes[0] === 0) !== (bytes[1] === 0);
  if (isUtf16) return legacyHookDecode(bytes, bytes[0] === 0 ? "utf-16be" : "utf-16le");
  return legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : "windows-1252");
}
