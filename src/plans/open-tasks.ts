// From what a plan says to the tasks that can be done: each has a key of its own, and comes only after others of them.
import { closestMatch } from "leven";
import { someOf } from "../failures/some-of.js";
import { circleIn, type Order, startingOrder, withEarlier } from "./order.js";
import { type Item, type Reading, refuse } from "./plan.js";

export interface OpenTasks {
  /** In the order of the plan. */
  tasks: Item[];
  /** How many were left out, by why. */
  leftOut: { finished: number; postponed: number };
  notes: string[];
}

const NOTHING = /^\W*(?:none|no\b|n\/?a\b|nothing|$)/i;
const RANGE = /([A-Za-z-]*)(\d+) ?(?:-|–|\.\.|to|through) ?\1?(\d+)\b/g;
const MOST_IN_RANGE = 100;

/** Refuses a plan with two tasks of one key, unless neither is open, one that comes after an unknown task, or a circle. */
export function openTasksOf({ items, notes = [] }: Reading): OpenTasks {
  const byKey = new Map<string, Item>();
  for (const item of items) {
    const other = byKey.get(item.key);
    if (other && [other.status, item.status].includes("open"))
      refuse(
        item.file,
        item.line,
        `the key ${JSON.stringify(item.key)} is that of ${placeOf(other, item)} too. Give each task its own.`,
      );
    byKey.set(item.key, item);
  }
  const byPlainKey = new Map([...byKey].map(([key, item]) => [plain(key), item]));
  const find = (key: string): Item | undefined => byKey.get(key) ?? byPlainKey.get(plain(key));

  const vague: Item[] = [];
  const open = items.filter(({ status }) => status === "open");
  const order = new Map(
    open.map((item) => {
      const named = item.after.map((key) => find(key) ?? unknown(item, key, [...byKey.keys()]));
      const mentioned = (item.mentions ?? []).map((mention) =>
        NOTHING.test(mention) ? undefined : wordsOf(mention).flatMap((word) => find(word) ?? []),
      );
      if (mentioned.some((found) => found?.length === 0)) vague.push(item);
      const earlier = [...named, ...mentioned.flatMap((found) => found?.filter((each) => each !== item) ?? [])];
      return [item.key, [...new Set(earlier.flatMap(({ key, status }) => (status === "finished" ? [] : key)))]];
    }),
  );
  const [first, ...rest] = circleIn(order)?.map((key) => byKey.get(key) as Item) ?? [];
  if (first) {
    const keys = [first, ...rest.slice(0, 20), first].map(({ key }) => key).join(" after ");
    refuse(first.file, first.line, `these tasks wait for each other in a circle: ${keys}. Take one of those away.`);
  }

  const stuck = new Set(items.flatMap(({ key, status }) => (status === "postponed" && !order.has(key) ? key : [])));
  const held = startingOrder(order).filter(
    (key) => order.get(key)?.some((earlier) => stuck.has(earlier)) && stuck.add(key),
  );
  const tasks = open
    .filter(({ key }) => !stuck.has(key))
    .map((item) => ({ ...item, after: order.get(item.key) ?? [] }));
  const finished = items.filter(({ status }) => status === "finished").length;
  return {
    tasks,
    leftOut: { finished, postponed: items.length - finished - tasks.length },
    notes: [
      ...notes,
      ...(held[0] ? [`These come after a task that is postponed, and are left out with it: ${someOf(held, 10)}.`] : []),
      ...(vague[0]
        ? [
            `These are said to depend on something that is no task of the plan, and do not wait for it: ${someOf(
              vague.map(({ key }) => key),
              10,
            )}.`,
          ]
        : []),
    ],
  };
}

/** The tasks with these keys, and all that they come after. */
export function onlyThese<Task extends Pick<Item, "key" | "after">>(
  tasks: Task[],
  keys: string[],
  plan: string,
): Task[] {
  const order = orderOf(tasks);
  const missing = keys.find((key) => !order.has(key));
  if (missing !== undefined)
    refuse(
      plan,
      undefined,
      `it has no open task ${JSON.stringify(missing)}.${suggestion(missing, [...order.keys()])} --dry-run lists them.`,
    );
  const wanted = withEarlier(order, keys);
  return tasks.filter(({ key }) => wanted.has(key));
}

export function orderOf(tasks: Pick<Item, "key" | "after">[]): Order<string> {
  return new Map(tasks.map(({ key, after }) => [key, after]));
}

/** A key as people vary it: "TASK-07", "#7" and "7" are alike. */
function plain(key: string): string {
  return key
    .toLowerCase()
    .replace(/^(?:#|task[-_ ]?)/, "")
    .replace(/(?<![\d.])0+(?=\d)/g, "");
}

/** The words of a mention, with each number of a range such as "2-4". What stands in brackets only explains. */
function wordsOf(mention: string): string[] {
  const text = mention.replace(/\([^)]*\)?/g, " ");
  const ranges = [...text.matchAll(RANGE)].flatMap(([, prefix, from, to]) =>
    Array.from(
      { length: Math.min(Number(to) - Number(from) + 1, MOST_IN_RANGE) },
      (_, at) => `${prefix}${Number(from) + at}`,
    ),
  );
  const isList = /^[^\s,]+(?:\s*,\s*[^\s,]+)*$/.test(text.trim());
  const words = text.split(/[\s,;]+/).map((word) => word.replace(/^[[`*_"]+|[\]`*_".:]+$/g, ""));
  // In a sentence, a plain word is seldom meant as a key.
  return [...ranges, ...words.filter((word) => isList || /[\d_-]/.test(word))];
}

function unknown({ file, line, key }: Item, earlier: string, known: string[]): never {
  return refuse(
    file,
    line,
    `${key} comes after ${JSON.stringify(earlier)}, and the plan has no such task.${suggestion(earlier, known)}`,
  );
}

function suggestion(key: string, known: string[]): string {
  const nearest = closestMatch(key, known, { maxDistance: Math.floor(key.length / 3) });
  return nearest ? ` Is it ${JSON.stringify(nearest)}?` : "";
}

function placeOf({ file, line }: Item, from: Item): string {
  return file === from.file ? `line ${line}` : file;
}
