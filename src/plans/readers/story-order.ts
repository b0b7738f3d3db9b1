// What a Spec Kit plan says, outside its tasks, of stories that need other stories.
import type { Line } from "../outline.js";

const STORY = /(?:\bUS ?|\bStory )(\d+)(?:[-–](?:US)?(\d+))?/gi;
const NEEDS = /depends? on|requires|builds on|needs|extends|\bafter\b|依[赖賴]/i;
const DENIES = /\b(?:no|not|independent\w*|may)\b|[无無不]依/i;

/** By story, such as "US2", the stories that it is said to need, in a list or in a table's column. */
export function storyOrder(lines: Line[]): Map<string, string[]> {
  const order = new Map<string, string[]>();
  let column = -1;
  for (const { text } of lines.filter(({ isQuoted }) => !isQuoted)) {
    const cells = text.trim().startsWith("|") ? text.split("|").slice(1) : [];
    const header = cells.findIndex((cell) => /depend/i.test(cell));
    column = cells[0] === undefined ? -1 : column < 0 ? header : column;
    const [subject = "", said = ""] = cells[0]
      ? [cells[0], cells[column]]
      : (/^\s*[-*] +\W*((?:US|User Story).*?)[:：](.*)/.exec(text)?.slice(1) ?? []);
    const clauses = cells[0]
      ? [said]
      : said.split(/\s[-–—]\s|[.;,](?:\s(?!US|Story)|$)/).filter((each) => NEEDS.test(each) && !DENIES.test(each));
    const [story] = storiesIn(subject);
    if (story) order.set(story, [...(order.get(story) ?? []), ...clauses.flatMap(storiesIn)]);
  }
  return order;
}

function storiesIn(text: string): string[] {
  return [...text.matchAll(STORY)].flatMap(([, from, to = from]) =>
    Array.from({ length: Math.min(Number(to) - Number(from) + 1, 50) }, (_, at) => `US${Number(from) + at}`),
  );
}
