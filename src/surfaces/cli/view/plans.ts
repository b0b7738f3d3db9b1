import { oneLine } from "../../../failures/printable.js";
import { someOf } from "../../../failures/some-of.js";
import { counted } from "../../../format.js";
import type { Plan } from "../../../plans/index.js";
import type { Display } from "../output.js";
import { clip } from "./text.js";

type Listed = { key: string; title: string; after: string[]; check?: string };

const WIDEST_KEY = 32;

/** "plan.md, a Markdown checklist, has 3 tasks to do. Left out: 1 finished." `others` counts more that are left out. */
export function planLine({ name, form, leftOut }: Plan, open: number, others: Record<string, number> = {}): string {
  const counts = Object.entries({ "finished or cancelled": leftOut.finished, postponed: leftOut.postponed, ...others });
  const left = counts.flatMap(([why, count]) => (count > 0 ? `${count} ${why}` : []));
  const tasks = open === 0 ? "no task" : counted(open, "task");
  return `${oneLine(name)} is read as ${form}, and has ${tasks} to do.${left[0] ? ` Left out: ${left.join(", ")}.` : ""}`;
}

/** Each task with what it comes after. Its check is shown whole, since that is a command which will run. */
export function taskLines(tasks: Listed[], { colors, columns }: Display): string[] {
  const width = tasks.reduce((widest, { key }) => Math.min(Math.max(widest, key.length), WIDEST_KEY), 0);
  const below = (text: string): string => colors.dim(`  ${" ".repeat(width)}  ${oneLine(text)}`);
  return tasks.flatMap(({ key, title, after, check }) => [
    clip(`  ${colors.bold(oneLine(key).padEnd(width))}  ${oneLine(title)}`, columns),
    ...(after.length > 0 ? [below(`after: ${someOf(after, 8)}`)] : []),
    ...(check ? [below(`check: ${check}`)] : []),
  ]);
}
