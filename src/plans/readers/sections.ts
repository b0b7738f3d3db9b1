// A heading for each task, such as "### Task 2: Store uploads". The boxes below it are its steps or its criteria.
import { basename } from "node:path";
import { someOf } from "../../failures/some-of.js";
import { backgroundOf, fieldsIn, isFinished, leftOut, tickOf } from "../boxes.js";
import { slugOf, uniqueKeys } from "../keys.js";
import {
  type Box,
  type Heading,
  type Line,
  type Outline,
  outlineOf,
  withDescendants,
  withoutEmphasis,
} from "../outline.js";
import { hasOwnOrder, type Item, inSequence, type PlanFile, type Reading } from "../plan.js";
import { statusFrom } from "../status.js";

const MARK = /^\[([ xX~-])\] */;
const NAMED =
  /^[^\p{L}\p{N}]*(?:(?:task|story|ticket) #?([\w.-]*\d[a-z]?)|(T\d+(?:\.\d+)*[a-z]?|(?!UTF|ISO|SHA)[A-Z]{2,}-\d+))(?![\w-])[\s:.)–—-]*(.*)$/iu;
const STATUS = /^(?:[-*+] +)?[*_]*status[*_]*:[*_]* *(.+)$/i;
const DONE_IN_HEADING = /[✅✔☑]|[([](?:[Dd]one|[Cc]ompleted?|[Cc]ancell?ed)[)\]]|\b(?:DONE|COMPLETED?)\b|^~~/u;

export function sections(file: PlanFile, outline: Outline): Reading | undefined {
  const named = outline.headings.filter(({ text }) => MARK.test(text) || idIn(text));
  // Where a story has tasks, those are what is done.
  const level = named.reduce((deepest, heading) => Math.max(deepest, heading.level), 0);
  const headings = new Set(
    named.filter((heading, at) => heading.level === level || !isParent(heading, named[at + 1], outline)),
  );
  const within = new Map([...headings].map((heading): [Heading, Box[]] => [heading, []]));
  const outside = outline.boxes.filter((box) => !box.headings.some((heading) => within.get(heading)?.push(box)));
  if (headings.size < (outline.boxes[0] ? 1 : 2) || outside.length > 0.75 * outline.boxes.length) return undefined;

  const unique = uniqueKeys();
  const bodies = bodiesOf(outline, headings);
  const items = [...within].map(([heading, boxes]) =>
    itemOf(file, heading, boxes.flatMap(withDescendants), bodies.get(heading) ?? [], unique),
  );

  const background = backgroundOf(
    outline,
    [...bodies].flatMap(([{ line }, body]) => [line, ...body]),
  );
  const notes = [...outline.notes, ...leftOut(outside, "they stand under no task's heading")];
  return {
    form: "Markdown with a heading for each task",
    items: inOwnOrder(items),
    background,
    notes,
  };
}

/** A folder of numbered files without front matter, most of which have boxes or a status. Each is a task, in that order. */
export function plainFolder(files: PlanFile[]): Reading | undefined {
  const numbered = files.filter(({ name }) => /^(?:task[-_]?|T)?\d/i.test(basename(name)));
  const read = numbered.map((file) => ({ file, ...outlineOf(file.text) }));
  const isTask = ({ boxes, lines }: Outline): boolean =>
    boxes.length > 0 || lines.some(({ text }) => STATUS.test(text.trim()));
  const tasks = read.filter(isTask);
  if (tasks.length === 0 || tasks.length < read.length / 2) return undefined;
  const items = tasks.map(({ file, headings, boxes, lines }) => {
    const key = basename(file.name).replace(/\.\w+$/, "");
    const [heading = { line: lines[0] as Line, level: 1, text: key }] = headings;
    const body = lines.filter((line) => line !== headings[0]?.line);
    return itemOf(file, heading, boxes.flatMap(withDescendants), body, () => key);
  });
  const others = read.flatMap((each) => (isTask(each) ? [] : basename(each.file.name)));
  const notes = others[0] ? [`These have no box and no status, and are left out: ${someOf(others, 5)}.`] : [];
  return { form: "a folder of task files", items: inOwnOrder(items), notes };
}

/** One after the other, unless some say what they depend on. */
function inOwnOrder(items: Item[]): Item[] {
  return hasOwnOrder(items) ? items : inSequence(items);
}

/** A ticket's id is in capitals, unlike the start of "covid-19 figures". */
function idIn(text: string): { id: string; title: string } | undefined {
  const [, ofTask, ticket, title = ""] = NAMED.exec(withoutEmphasis(text).replace(MARK, "")) ?? [];
  const id = ofTask ?? (ticket && /^[A-Z]+[-\d]/.test(ticket) ? ticket : undefined);
  return id ? { id, title: title || `Task ${id}` } : undefined;
}

function isParent(heading: Heading, next: Heading | undefined, { headings }: Outline): boolean {
  if (!next || next.level <= heading.level) return false;
  return headings
    .slice(headings.indexOf(heading) + 1, headings.indexOf(next))
    .every(({ level }) => level > heading.level);
}

/** The lines below each of these headings, up to the next that is no deeper. */
function bodiesOf({ lines, headings }: Outline, wanted: Set<Heading>): Map<Heading, Line[]> {
  const bodies = new Map<Heading, Line[]>();
  for (const [at, heading] of headings.entries()) {
    if (!wanted.has(heading)) continue;
    let next = at + 1;
    while ((headings[next]?.level ?? 0) > heading.level) next++;
    bodies.set(heading, lines.slice(heading.line.number, (headings[next]?.line.number ?? Infinity) - 1));
  }
  return bodies;
}

function itemOf(
  file: PlanFile,
  { line, text }: Heading,
  boxes: Box[],
  body: Line[],
  unique: (key: string) => string,
): Item {
  const [, mark] = MARK.exec(text) ?? [];
  const plain = withoutEmphasis(text).replace(MARK, "");
  const { id = slugOf(plain), title = plain } = idIn(text) ?? {};
  const stated = body.map((each) => (each.isQuoted ? undefined : STATUS.exec(each.text.trim())?.[1])).find(Boolean);
  const open = boxes.filter((box) => !isFinished(box));
  const isTicked = mark ? isFinished({ mark, text: "" }) : boxes.length > 0 && open.length === 0;
  const status = isTicked || DONE_IN_HEADING.test(text) ? "finished" : statusFrom(stated);
  const ticks = mark ? [tickOf({ mark, markOffset: line.offset + line.text.indexOf("[") + 1 })] : open.map(tickOf);
  return { ...fieldsIn(body, title), key: unique(id), title, status, file: file.name, line: line.number, ticks };
}
