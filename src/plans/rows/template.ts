/** Text to keep, or the name between a pair of braces. The empty name stands for the whole line. */
export type Part = string | { name: string };

/** `${…}` belongs to a shell or to code, and `{{…}}` is the way to write `{…}`. */
const BRACES = /\{\{([^{}\n]*)\}\}|(?<!\$)\{([^{}\n]*)\}/g;
const LIKE_A_NAME = /^(?:[\p{L}_](?:[\p{L}\p{M}\p{N}_ .-]*[\p{L}\p{M}\p{N}_])?)?$/u;

/**
 * Splits a template at its placeholders: braces around a column's name, or around what could be one, so that a typo is
 * caught. All other braces, such as those of JSON or of `{ spaced }` code, are text.
 */
export function parseTemplate(template: string, columns: string[]): Part[] {
  const known = new Set(columns.map(normalizeName));
  const isName = (text: string): boolean =>
    LIKE_A_NAME.test(text) || (text === text.trim() && known.has(normalizeName(text)));
  const parts: Part[] = [];
  let end = 0;
  for (const { 0: whole, 1: doubled, 2: name, index } of template.matchAll(BRACES)) {
    if (!isName(name ?? doubled ?? "")) continue;
    parts.push(template.slice(end, index), name === undefined ? `{${doubled}}` : { name });
    end = index + whole.length;
  }
  return [...parts, template.slice(end)];
}

export function namesIn(parts: Part[]): string[] {
  return [...new Set(parts.flatMap((part) => (typeof part === "string" ? [] : [part.name])))];
}

/** All that a template has between braces: what a file's header is recognized by. */
export function bracedIn(template: string): string[] {
  return [...template.matchAll(BRACES)].flatMap(({ 2: name }) => name ?? []);
}

/** A name as it is compared, whatever its letter case and whatever parts its words. */
export function normalizeName(name: string): string {
  const lowered = name.normalize().trim().toLowerCase();
  return lowered.replace(/[\s_-]+/g, " ");
}
