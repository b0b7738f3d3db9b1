// Kiro's tasks.md, OpenSpec's and their kin: numbered items go in order, and an item's numbered parts are the tasks.
import { backgroundOf, isFinished, itemOf, leftOut, linesOfBoxes, notesOnBoxes, titleOf } from "../boxes.js";
import { type Box, type Line, type Outline, textOf } from "../outline.js";
import { type Item, inSequence, type PlanFile, paragraphs, type Reading } from "../plan.js";

const NUMBER = /^(?:Task )?(\d+[a-z]?(?:\.\d+[a-z]?)+(?=[.:)]? )|\d+[a-z]?(?=[.)] )|(?<=Task )\d+(?=:? ))[.:)]? +(.+)$/;

const TESTS = /\btests?\b/i;
/** A line that says more than which requirements the item meets. */
const STEP = /^\s*[-*+] +(?![_*]*Requirements)/;

type Numbered = { box: Box; number: string; title: string };

export function kiro(file: PlanFile, outline: Outline): Reading | undefined {
  const tops = outline.boxes.filter(numbered);
  if (tops.length === 0 || tops.length < outline.boxes.length / 2) return undefined;

  const tasks: Box[] = [];
  const items: Item[] = [];
  const sections = new Map<string, unknown>();
  const all = tops.flatMap(withParts);
  let wholes: Numbered[] = [];
  for (const [at, part] of all.entries()) {
    const isPartOf = (whole: Numbered, other = part): boolean => other.number.startsWith(`${whole.number}.`);
    wholes = wholes.filter((whole) => isPartOf(whole));
    // To Kiro, "[-]" means that a task has begun.
    if (part.box.mark === "-") part.box.mark = "~";
    const next = all[at + 1];
    const hasParts = next !== undefined && isPartOf(part, next);
    // An item that has steps of its own, and whose parts begin by testing those, is itself the work.
    if (
      hasParts &&
      !(TESTS.test(next.title) && !TESTS.test(part.title) && ownLines(part.box).some(({ text }) => STEP.test(text)))
    ) {
      wholes.push(part);
      continue;
    }
    // Some plans count from 1 again in each section.
    const section = part.box.headings.at(-1);
    const isRestart = sections.has(part.number) && sections.get(part.number) !== section;
    sections.set(part.number, section);
    const item = itemOf(
      file,
      hasParts ? { ...part.box, body: ownLines(part.box) } : part.box,
      isRestart ? `${part.number}-${items.length + 1}` : part.number,
      part.title,
    );
    const details = paragraphs(item.details, ...wholes.map(describeWhole));
    items.push({ ...item, details, status: wholes.some(({ box }) => isFinished(box)) ? "finished" : item.status });
    tasks.push(hasParts ? { ...part.box, children: [] } : part.box);
  }
  const notes = [
    ...notesOnBoxes(outline, tasks),
    ...leftOut(
      tasks.filter((box, at) => items[at]?.status !== "open" && !isFinished(box)),
      "the item that they are part of is ticked",
    ),
    ...leftOut(
      outline.boxes.filter((box) => !numbered(box)),
      "they have no number, as the tasks do",
    ),
  ];
  return {
    form: "a numbered checklist",
    items: inSequence(items),
    background: backgroundOf(outline, linesOfBoxes(tops)),
    notes,
  };
}

/** "2.0" is the whole of which "2.1" is a part. */
function numbered(box: Box): Numbered | undefined {
  const [, number, title = ""] = NUMBER.exec(titleOf(box)) ?? [];
  return number ? { box, number: number.replace(/\.0$/, ""), title } : undefined;
}

function withParts(box: Box): Numbered[] {
  const own = numbered(box);
  if (!own) return [];
  return [
    own,
    ...box.children.filter((child) => numbered(child)?.number.startsWith(`${own.number}.`)).flatMap(withParts),
  ];
}

function describeWhole({ box, title }: Numbered): string {
  return paragraphs(`This is a part of: ${title}`, textOf(ownLines(box)));
}

/** The lines of a box that belong to none of its numbered parts. */
function ownLines(box: Box): Line[] {
  const ofParts = new Set(linesOfBoxes(box.children.filter(numbered)));
  return box.body.filter((line) => !ofParts.has(line));
}
