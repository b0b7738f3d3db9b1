import { printable } from "../../../lifecycle/index.js";

/** One thing that the guard objects to, and where it is. */
export interface Flaw {
  path: string;
  line?: number;
  /** A phrase that can follow the path and a colon. */
  what: string;
  /** The lines in question, each with its `+` or `-`. */
  shown?: string[];
}

const MOST_FLAWS = 30;
const MOST_LINES = 8;

/** "test/add.test.js:12: the test "adds" is removed". */
export function headingOf({ path, line, what }: Flaw): string {
  return printable(`${path}${line ? `:${line}` : ""}: ${what}`).replaceAll("\n", " ");
}

export function listOf(flaws: Flaw[]): string {
  const described = flaws.slice(0, MOST_FLAWS).flatMap((flaw) => {
    const { shown = [] } = flaw;
    const more = shown.length > MOST_LINES ? [`and ${shown.length - MOST_LINES} more lines`] : [];
    return [headingOf(flaw), ...[...shown.slice(0, MOST_LINES), ...more].map((line) => `    ${printable(line)}`)];
  });
  return [...described, ...(flaws.length > MOST_FLAWS ? [`And ${flaws.length - MOST_FLAWS} more.`] : [])].join("\n");
}
