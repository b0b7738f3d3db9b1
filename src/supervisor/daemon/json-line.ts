const LONG = 2 ** 20;
const SLICE = 2 ** 16;

/**
 * A value as a line of JSON: a string, or pieces if it holds a long text. `JSON.stringify` and a socket would make four
 * copies of such a text, while a piece is made only when it is asked for. The pieces can be gone through many times.
 */
export function jsonLine(value: unknown): string | Iterable<string> {
  const texts: string[] = [];
  const gap = `gap${Math.random()}gap`;
  const json = JSON.stringify(value, (_key: string, part: unknown) => {
    if (typeof part !== "string" || part.length < LONG) return part;
    texts.push(part);
    return gap;
  });
  if (texts.length === 0) return `${json}\n`;
  return {
    *[Symbol.iterator](): Generator<string> {
      for (const [at, between] of `${json}\n`.split(gap).entries()) {
        yield between;
        yield* escapedSlices(texts[at] ?? "");
      }
    },
  };
}

/** A character that is cut in two becomes two escapes, which a parser joins again. */
function* escapedSlices(text: string): Generator<string> {
  for (let at = 0; at < text.length; at += SLICE) yield JSON.stringify(text.slice(at, at + SLICE)).slice(1, -1);
}
