// Our own form, and any to-do list: each box that is not within another is a task.
import { backgroundOf, itemOf, leftOut, linesOfBoxes, notesOnBoxes, titleOf } from "../boxes.js";
import { slugOf, uniqueKeys } from "../keys.js";
import type { Box, Outline } from "../outline.js";
import { hasOwnOrder, type Item, inSequence, inStages, type PlanFile, type Reading } from "../plan.js";

/** A word in lower case or a ticket's number, and a colon. "Note: …" has no key. */
const KEY = /^`?([\p{Ll}\p{N}][\p{L}\p{N}_./-]{0,63}|[A-Z][A-Za-z]*-?\d[\w.-]*|[A-Z])`?: +(.+)$/u;
/** Used more than once, these say what kind of task it is, and are no key. */
const KINDS = /^(?:feat|feature|fix|bug|docs?|tests?|chore|refactor|perf|ci|build|style|todo)$/;
const PHASE = /^\W*(?:(?:phase|stage|step|milestone|wave|sprint|week|day) +\d|M\d+\b)/i;
const CRITERIA = /acceptance criteria|definition of done|success (?:criteria|metrics)/i;

export function checklist(file: PlanFile, outline: Outline): Reading | undefined {
  const filled = outline.boxes.filter(({ text }) => text);
  const boxes = filled.filter(({ headings }) => !CRITERIA.test(headings.at(-1)?.text ?? ""));
  if (boxes.length === 0) return undefined;

  const keyed = boxes.map((box) => KEY.exec(titleOf(box)) ?? []);
  const kinds = keyed.flatMap(([, key = ""]) => (KINDS.test(key) ? key : []));
  const given = keyed.map((match) =>
    kinds.indexOf(match[1] ?? "") === kinds.lastIndexOf(match[1] ?? "") ? match : [],
  );
  const unique = uniqueKeys(given.flatMap(([, key]) => key ?? []));
  const items = boxes.map((box, at) => {
    const [, key = unique(slugOf(titleOf(box))), title = titleOf(box)] = given[at] ?? [];
    return itemOf(file, box, key, title);
  });
  putInOrder(boxes, items);

  const taken = new Set(boxes);
  const others = outline.boxes.filter((box) => !taken.has(box));
  const notes = [...notesOnBoxes(outline, boxes), ...leftOut(others, "they are criteria or have no text")];
  return { form: "a Markdown checklist", items, background: backgroundOf(outline, linesOfBoxes(boxes)), notes };
}

/**
 * A plan in numbered phases is meant to be done from top to bottom. If its tasks say what they come after, only the
 * phases go in order. So do the items of a numbered list.
 */
function putInOrder(boxes: Box[], items: Item[]): void {
  const groupedBy = (groupOf: (box: Box) => unknown): Item[][] => {
    const groups = new Map<unknown, Item[]>();
    for (const [at, box] of boxes.entries()) {
      const [group, item] = [groupOf(box), items[at] as Item];
      if (group && !groups.get(group)?.push(item)) groups.set(group, [item]);
    }
    return [...groups.values()];
  };
  const phases = groupedBy(({ headings }) => headings.findLast(({ text }) => PHASE.test(text)));

  if (phases.length > 0 && !hasOwnOrder(items)) return void inSequence(items);
  inStages(phases);
  for (const list of groupedBy(({ isNumbered, headings }) => isNumbered && (headings.at(-1) ?? "top")))
    inSequence(list);
}
