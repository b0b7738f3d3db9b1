// Ralph's prd.json, and the lists of features like it, in which each story says whether it `passes`.
import type { Node } from "jsonc-parser";
import { slugOf, uniqueKeys } from "../keys.js";
import { type Item, inSequence, type PlanFile, paragraphs, type Reading } from "../plan.js";
import { labelled, otherFields, propertyOf, recordsIn, statesOrder, termsIn, ticksOf, titleIn } from "../records.js";
import { statusFrom } from "../status.js";

const LISTS = ["userStories", "user_stories", "stories", "features", "tasks", "items"];
const KNOWN = "id title name description acceptanceCriteria priority passes status";

export function ralph(file: PlanFile, root: Node | undefined): Reading | undefined {
  const lists = [...LISTS.map((name) => propertyOf(root, name)), root].map((list) => recordsIn(file, list));
  const hasStories = (at: number): boolean =>
    at < 3 || lists[at]?.some(({ value }) => typeof value.passes === "boolean") === true;
  const records = lists.find((list, at) => list.length > 0 && hasStories(at));
  if (!records?.every(({ value }) => titleIn(value))) return undefined;

  const unique = uniqueKeys();
  const rankOf = ({ priority }: Record<string, unknown>): number =>
    Number.isFinite(Number(priority ?? Number.NaN)) ? Number(priority) : 2 ** 31;
  const items = records
    .toSorted((a, b) => rankOf(a.value) - rankOf(b.value))
    .map((record): Item => {
      const { value, line } = record;
      const title = `${titleIn(value)}`;
      const criteria = labelled("Acceptance criteria", value.acceptanceCriteria);
      return {
        ...termsIn(value),
        key: `${value.id ?? unique(slugOf(title))}`,
        title,
        details: paragraphs(
          value.description !== title && labelled("", value.description),
          criteria,
          ...otherFields(value, KNOWN),
        ),
        status: value.passes === true ? "finished" : statusFrom(value.status),
        file: file.name,
        line,
        ticks: ticksOf(record, "passes", true) ?? ticksOf(record, "status", "done"),
      };
    });
  const hasOwnOrder = records.some(({ value }) => statesOrder(value));
  const background = paragraphs(
    ...["project", "description"].map((name) => labelled("", propertyOf(root, name)?.value)),
  );
  return { form: "Ralph's stories", items: hasOwnOrder ? items : inSequence(items), background };
}
