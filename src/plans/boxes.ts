// What the readers of Markdown share: the task that a checkbox stands for, and the text around the tasks.
import { keysIn } from "./keys.js";
import { type Box, type Line, type Outline, textOf, withDescendants, withoutEmphasis } from "./outline.js";
import { type Item, type PlanFile, paragraphs, type Tick } from "./plan.js";

type Fields = Pick<Item, "details" | "after" | "mentions" | "check" | "allow">;

const FIELD = /^(?:[-*+] +)?(after|check|verify|allow): *(.*)$/;
/** In any other spelling, such a line is often prose. So only code counts as a command, and only keys as an order. */
const CHECK_IN_PROSE = /^(?:[-*+] +)?[*_]*(?:check|verify)[*_]*:[*_]* *`([^`]+)`$/i;
const ORDER_IN_PROSE =
  /(?:^(?:[-*+] +)?[*_]*(?:after|depends(?:[ _]on)?|dependenc(?:y|ies)|deps|blocked[ _]by|prerequisites?)[*_]*:[*_]*|[([](?:depends on|blocked by|deps):?) *([^)\]]*)/i;
const LONGEST_BACKGROUND = 20_000;

/** The item of a box that has this key and title. */
export function itemOf({ name }: PlanFile, box: Box, key: string, title: string): Item {
  const fields = fieldsIn(box.body, title);
  const where = [
    ...box.headings.filter(({ level }) => level > 1).map(({ text }) => text),
    ...box.leads.map(({ text }) => text.trim()),
  ];
  const details = paragraphs(
    fields.details,
    where.length > 0 && `In the plan, this stands under: ${where.join(" > ")}`,
  );
  const status = isFinished(box) ? "finished" : "open";
  return { ...fields, key, title, details, status, file: name, line: box.line.number, ticks: [tickOf(box)] };
}

/** `[-]` and a title that is struck out mean cancelled. Any other mark but a tick means that the task has begun. */
export function isFinished({ mark, text }: Pick<Box, "mark" | "text">): boolean {
  return /[xX✓✔✅-]/u.test(mark) || /^~~.+~~/.test(text);
}

export function tickOf({ mark, markOffset }: Pick<Box, "mark" | "markOffset">): Tick {
  return { offset: markOffset, length: mark.length, text: "x" };
}

/** Takes the fields out of a task's lines. */
export function fieldsIn(lines: Line[], title: string): Fields {
  const fields: Fields & { mentions: string[] } = { details: "", after: [], mentions: [] };
  const checks: string[] = [];
  const prose = lines.filter(({ text, isQuoted }) => {
    const line = isQuoted ? "" : text.trim();
    const [, name, value = ""] = FIELD.exec(line) ?? [];
    if (name === "after") fields.after.push(...keysIn(value));
    else if (name === "allow")
      fields.allow = [...(fields.allow ?? []), ...value.replaceAll("`", "").split(/,? +|,(?![^{]*\})/)];
    else if (name) checks.push(value.replace(/^`([^`]+)`$/, "$1"));
    else {
      checks.push(...(CHECK_IN_PROSE.exec(line)?.slice(1) ?? []));
      fields.mentions.push(...(ORDER_IN_PROSE.exec(line)?.slice(1) ?? []));
    }
    return !name;
  });
  fields.mentions.push(...(ORDER_IN_PROSE.exec(title)?.slice(1) ?? []));
  return { ...fields, details: textOf(prose), check: allOf(checks), allow: fields.allow?.filter(Boolean) };
}

/** One command that passes only if each of these does. */
export function allOf(commands: (string | undefined)[]): string | undefined {
  const given = commands.filter((command) => command?.trim());
  return given.length > 1 ? given.map((command) => `(${command}\n)`).join(" && ") : given[0];
}

/** All but these lines, unless that is nothing but headings. */
export function backgroundOf({ lines, headings }: Outline, taken: Line[]): string | undefined {
  const [ofTasks, ofHeadings] = [new Set(taken), new Set(headings.map(({ line }) => line))];
  const rest = lines.filter((line) => !ofTasks.has(line));
  if (rest.every((line) => ofHeadings.has(line) || !line.text.trim())) return undefined;
  const text = textOf(rest);
  return text.length > LONGEST_BACKGROUND ? `${text.slice(0, LONGEST_BACKGROUND)}\n[The plan has the rest.]` : text;
}

export function linesOfBoxes(boxes: Box[]): Line[] {
  return boxes.flatMap(({ line, body }) => [line, ...body]);
}

/** Names the open boxes that are no task and belong to none that is open. `why` ends the sentence. */
export function leftOut(boxes: Box[], why: string): string[] {
  const open = boxes.filter((box) => !isFinished(box));
  if (!open[0]) return [];
  const count = open.length === 1 ? "1 open box, in line" : `${open.length} open boxes, from line`;
  return [`${count} ${open[0].line.number}, ${open.length === 1 ? "is" : "are"} left out: ${why}.`];
}

/** The notes on what a checklist hides: open boxes within finished ones, and boxes that are taken for cancelled. */
export function notesOnBoxes({ notes }: Outline, tasks: Box[]): string[] {
  const dashed = tasks.filter(({ mark }) => mark === "-");
  return [
    ...notes,
    ...leftOut(tasks.filter(isFinished).flatMap(withDescendants), "what they are part of is ticked"),
    ...(dashed[0] ? [`"[-]", as in line ${dashed[0].line.number}, is taken to mean cancelled.`] : []),
  ];
}

export function titleOf({ text }: Pick<Box, "text">): string {
  return withoutEmphasis(text);
}
