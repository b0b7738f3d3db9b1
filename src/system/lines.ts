import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

const LINE_FEED = 0x0a;

/**
 * Reads a stream of UTF-8 bytes as lines, without their LF or CRLF. The callbacks are synchronous, come in order and
 * must not throw. A line with more than `maxBytes` before its LF is dropped with one `onOverflow`, and reading goes on.
 */
export function readLines(
  stream: Readable,
  options: { maxBytes: number; onLine(line: string): void; onOverflow(): void },
): void {
  const decoder = new StringDecoder("utf8");
  let line = "";
  let bytes = 0;

  function extend(piece: Buffer): void {
    if (bytes > options.maxBytes) return;
    bytes += piece.length;
    line = bytes > options.maxBytes ? "" : line + decoder.write(piece);
    if (bytes > options.maxBytes) options.onOverflow();
  }

  function finish(): void {
    line += decoder.end();
    if (bytes <= options.maxBytes) options.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
    line = "";
    bytes = 0;
  }

  stream.on("data", (chunk: Buffer) => {
    let from = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, from)) {
      extend(chunk.subarray(from, end));
      finish();
      from = end + 1;
    }
    extend(chunk.subarray(from));
  });
  // A destroyed stream closes without ending.
  for (const event of ["end", "close"]) stream.once(event, () => bytes > 0 && finish());
}
