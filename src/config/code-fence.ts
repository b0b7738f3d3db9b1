/** Blanks the Markdown fence around a whole file, as is left when it is pasted from a chat. Lines keep their numbers. */
export function withoutFence(text: string): string {
  const [, above, fence, inside] = /^(\s*)(`{3,})[\w-]*[ \t]*([\r\n].*)\2$/s.exec(text.trimEnd()) ?? [];
  return fence && /[\r\n]$/.test(inside ?? "") ? `${above}${inside}` : text;
}
