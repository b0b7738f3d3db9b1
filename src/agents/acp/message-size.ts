// What an agent's JSON costs in memory, which its length does not tell: `{},` parses to twenty times its size.

const DEEPEST = 200;
const MOST_VALUES = 1_000_000;
const BYTES_PER_VALUE = 64;

/** What is wrong with a line that would be too costly to parse, or too deep to write out again. */
export function excessIn(line: string): string | undefined {
  // A level takes two characters, and most lines are too short to have too many.
  if (line.length <= 2 * DEEPEST) return undefined;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < line.length; at++) {
    const character = line[at];
    if (character === '"') at = endOfString(line, at);
    else if (character === "]" || character === "}") depth--;
    else if (character === "," || character === "[" || character === "{") {
      if (++values > MOST_VALUES) return `The agent wrote a line of more than ${MOST_VALUES} JSON values.`;
      if (character !== "," && ++depth > DEEPEST) return `The agent wrote JSON more than ${DEEPEST} levels deep.`;
    }
  }
  return undefined;
}

/** Roughly the bytes that a parsed value holds. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return BYTES_PER_VALUE + value.length;
  if (typeof value !== "object" || value === null) return BYTES_PER_VALUE;
  const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.reduce((sum: number, part) => sum + sizeOf(part), BYTES_PER_VALUE);
}

/** The first quote that follows an even number of backslashes. */
function endOfString(line: string, start: number): number {
  for (let at = line.indexOf('"', start + 1); at >= 0; at = line.indexOf('"', at + 1)) {
    let before = at - 1;
    while (line[before] === "\\") before--;
    if ((at - before) % 2 === 1) return at;
  }
  return line.length;
}
