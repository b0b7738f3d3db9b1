// The first line of a task's commit.
import { basename } from "node:path";
import { oneLine } from "../../failures/printable.js";

export interface CommitOptions {
  /** The task's title in its plan, or what it was described as. */
  title?: string;
  /** For a row of a map: the values that fill its prompt. */
  label?: string;
  /** The number of the GitHub issue that the commit closes. */
  issue?: number;
}

/** What there is to name a commit by. */
export interface Names extends CommitOptions {
  prompt: string;
  /** The subjects of the child's own commits. */
  subjects: string[];
  files(): Promise<string[]>;
}

const LONGEST = 72;

/** A long prompt tends to begin with a role or with rules, so its start is never used. */
export async function subjectFrom({ title, label = "", prompt, subjects, files }: Names): Promise<string> {
  const [, heading] = /^\s*#+ +(.+)/.exec(prompt) ?? [];
  const whole = oneLine(prompt);
  if (title) return shortened(oneLine(title));
  if (fits(whole) && !heading) return whole;
  const [own = "", another] = subjects;
  const found = [isPhrase(label) && label, heading, another === undefined && isPhrase(own) && own].find(Boolean);
  return shortened(found ? oneLine(found) : aboutFiles(await files()));
}

function aboutFiles(files: string[]): string {
  const [first = "", ...others] = files;
  const names = files.length === 1 && fits(`Change ${first}`) ? first : files.map((path) => basename(path)).join(", ");
  const rest = others.length === 1 ? "1 other file" : `${others.length} other files`;
  return oneLine(
    fits(`Change ${names}`) || others.length === 0 ? `Change ${names}` : `Change ${basename(first)} and ${rest}`,
  );
}

/** Of a long title, its first sentence if that fits, and else the words that do. */
export function shortened(title: string): string {
  if (fits(title)) return title;
  const letters = [...title];
  const start = letters.slice(0, LONGEST).join("");
  const words = /^(.{30,}) /.exec(start)?.[1] ?? letters.slice(0, LONGEST - 1).join("");
  return /^(.{15,}?)[.!?] /.exec(start)?.[1] ?? `${words}…`;
}

function isPhrase(text: string): boolean {
  return /\p{L} +\p{L}/u.test(text);
}

function fits(text: string): boolean {
  return text.length <= 2 * LONGEST && [...text].length <= LONGEST;
}
