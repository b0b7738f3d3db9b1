import type { Display } from "../output.js";

/** The patch must be safe for a terminal already. */
export function coloredDiff(patch: string, { colors: { bold, cyan, green, red } }: Display): string {
  const colorOf: Record<string, typeof bold> = { d: bold, "@": cyan, "+": green, "-": red };
  return patch.replace(/^(?:diff |[@+-]).*/gm, (line: string) => colorOf[line.charAt(0)]?.(line) ?? line);
}
