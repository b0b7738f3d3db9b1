// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file removes

/** Text that a terminal shows and does not obey: no escape sequence, and no control character but newline and tab. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

/** Anyone's text as one printable line. */
export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

/** Anyone's text as one word of a command to paste. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${printable(text).replaceAll("'", "'\\''")}'`;
}

/** A title, a link or a clipboard write. One that is never closed takes only the rest of its line. */
const CONTROL_STRING = /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*/;
/** A colour or a move of the cursor. */
const CONTROL_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?/;
const OTHER_ESCAPE = /\x1b[ -/]*[0-~]/;
const ESCAPE_SEQUENCE = new RegExp(`${CONTROL_STRING.source}|${CONTROL_SEQUENCE.source}|${OTHER_ESCAPE.source}`, "g");

/** C0, C1, and the marks that reorder a line. */
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text in which each character that is obeyed or cannot be seen is written as an escape, such as `\u200b`. */
export function spelledOut(text: string): string {
  return text.replace(UNSEEN, (found, emoji) => emoji ?? escaped(found));
}

export function escaped(character: string): string {
  const digits = (character.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
  return digits.length > 4 ? `\\u{${digits}}` : `\\u${digits}`;
}

/** An emoji may have one selector, and be joined to the next emoji. Those show in the picture. */
const EMOJI = /(\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?(?:\u200d(?=\p{Extended_Pictographic}))?)/u;
/** Controls, format characters, what fonts leave out, and what passes for a space or a line break. */
const INVISIBLE = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
const UNSEEN = new RegExp(`${EMOJI.source}|${INVISIBLE.source}`, "gu");
