const NOT_ASCII = /[^\t-~]+/g;
const NO_LETTER = /[^\p{L}\p{N}]+/gu;
/** Scripts that put no space between words, or none before an ending. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/gu;
const GAP = "[^\\p{L}\\p{N}]*";
const BEFORE = 30;
const AFTER = 130;

/** Text as FTS5 is to read it. Alone, it would take a Chinese sentence, or a word and a new emoji, for one word. */
export function spaced(text: string): string {
  return text.normalize().replace(NOT_ASCII, (run) => run.replace(NO_LETTER, " ").replace(UNSPACED, " $& "));
}

/** The parts of each word, which must be found side by side: "src/a.ts" has three. They hold only letters and digits. */
export function phrasesOf(text: string): string[][] {
  return text
    .split(/\s+/)
    .map((word) => spaced(word).split(NO_LETTER).filter(Boolean))
    .filter((parts) => parts.length > 0);
}

/** One line from around the best match: all the phrases in a row, else one as a word of its own, else one anywhere. */
export function snippetOf(passage: string, phrases: string[][]): string {
  const text = passage.normalize();
  const any = phrases.map((parts) => parts.join(GAP)).join("|");
  const find = (pattern: string): RegExpExecArray | null => new RegExp(pattern, "iu").exec(text);
  const found = find(`\\b${phrases.flat().join(GAP)}\\b`) ?? find(`\\b(?:${any})\\b`) ?? find(any);
  const start = Math.max((found?.index ?? 0) - BEFORE, 0);
  const end = start + BEFORE + AFTER;
  const line = text
    .slice(start, end)
    .replace(/\p{Cs}/gu, "")
    .replace(/\s+/g, " ")
    .trim();
  return `${start > 0 ? "…" : ""}${line}${end < text.length ? "…" : ""}`;
}
