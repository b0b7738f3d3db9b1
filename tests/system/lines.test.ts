import { once } from "node:events";
import { PassThrough, Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "../../src/system/lines.js";

const OVERFLOW = null;

async function eventsOf(stream: Readable, maxBytes: number): Promise<(string | null)[]> {
  const events: (string | null)[] = [];
  readLines(stream, { maxBytes, onLine: (line) => events.push(line), onOverflow: () => events.push(OVERFLOW) });
  await once(stream, "close");
  return events;
}

test("any bytes, cut anywhere, give the lines that the whole would", async () => {
  const token = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom("a", "é", "€", "🐣", "\n", "\r\n", "\r").map((s) => [...Buffer.from(s)]) },
    { weight: 1, arbitrary: fc.nat(255).map((byte) => [byte]) },
  );
  const input = fc.array(token, { maxLength: 80, size: "max" }).map((tokens) => Buffer.from(tokens.flat()));
  const property = fc.asyncProperty(input, fc.array(fc.nat(12)), fc.nat(30), async (bytes, sizes, limit) => {
    const maxBytes = limit + 1;
    const chunks: Buffer[] = [];
    let at = 0;
    for (const size of [...sizes, bytes.length]) {
      chunks.push(bytes.subarray(at, at + size));
      at += size;
    }
    const raw = bytes.toString("latin1").split("\n");
    if (raw.at(-1) === "") raw.pop();
    const expected = raw.map((line) =>
      line.length > maxBytes ? OVERFLOW : Buffer.from(line, "latin1").toString().replace(/\r$/, ""),
    );
    expect(await eventsOf(Readable.from(chunks), maxBytes)).toEqual(expected);
  });
  await fc.assert(property, { seed: 7, numRuns: 3000 });
});

test("a line longer than any string can be is dropped, and the next one is read", async () => {
  const chunks = [...Array(600).fill(Buffer.alloc(1 << 20, "x")), Buffer.from("\nnext\n")];
  expect(await eventsOf(Readable.from(chunks), 1 << 21)).toEqual([OVERFLOW, "next"]);
});

test("a destroyed stream still gives its last line", async () => {
  const stream = new PassThrough();
  const events = eventsOf(stream, 100);
  stream.once("data", () => stream.destroy()).write("one\ntwo");
  expect(await events).toEqual(["one", "two"]);
});
