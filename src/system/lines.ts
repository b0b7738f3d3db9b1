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
  const { maxBytes } = options;
  const decoder = new StringDecoder("utf8");
  let unfinished = "";
  let unfinishedBytes = 0;

  function extend(text: string, bytes: number): void {
    if (unfinishedBytes > maxBytes) return;
    unfinishedBytes += bytes;
    if (unfinishedBytes <= maxBytes) {
      unfinished += text;
    } else {
      unfinished = "";
      options.onOverflow();
    }
  }

  function finish(): void {
    if (unfinishedBytes <= maxBytes) emit(unfinished);
    unfinished = "";
    unfinishedBytes = 0;
  }

  function emit(line: string): void {
    options.onLine(line[line.length - 1] === "\r" ? line.slice(0, -1) : line);
  }

  // A piece is no longer than `maxBytes`, so the lines that lie wholly inside it need no measuring.
  function read(piece: Buffer): void {
    const lines = decoder.write(piece).split("\n");
    const rest = lines.pop() ?? "";
    const first = lines.shift();
    if (first !== undefined) {
      extend(first, piece.indexOf(LINE_FEED));
      finish();
    }
    for (const line of lines) emit(line);
    extend(rest, piece.length - piece.lastIndexOf(LINE_FEED) - 1);
  }

  function flush(): void {
    extend(decoder.end(), 0);
    if (unfinishedBytes > 0) finish();
  }

  stream.on("data", (chunk: Buffer) => {
    for (let at = 0; at < chunk.length; at += maxBytes) read(chunk.subarray(at, at + maxBytes));
  });
  // A destroyed stream closes without ending.
  stream.once("end", flush).once("close", flush);
}
