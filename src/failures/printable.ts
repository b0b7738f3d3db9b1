// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file removes

/** Text that a terminal shows and does not obey: no escape sequence, and no control character but newline and tab. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

const ESCAPE_SEQUENCE = new RegExp(
  [
    // A title, a link or a clipboard write. One that is never closed takes only the rest of its line.
    /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*/,
    // A colour or a move of the cursor.
    /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?/,
    /\x1b[ -/]*[0-~]/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

/** C0, C1, and the marks that reorder a line. */
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
