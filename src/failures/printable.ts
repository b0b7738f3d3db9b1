// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file removes

/** Text that a terminal shows and does not obey: no escape sequence, and no control character but newline and tab. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

/** A title, a link or a clipboard write. One that is never closed takes only the rest of its line. */
const CONTROL_STRING = /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*/;
/** A colour or a move of the cursor. */
const CONTROL_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?/;
const OTHER_ESCAPE = /\x1b[ -/]*[0-~]/;
const ESCAPE_SEQUENCE = new RegExp(`${CONTROL_STRING.source}|${CONTROL_SEQUENCE.source}|${OTHER_ESCAPE.source}`, "g");

/** C0, C1, and the marks that reorder a line. */
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
