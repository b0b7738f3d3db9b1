// A file for each task, with front matter, as Backlog.md and others keep them. The boxes in one are its criteria.

import { basename } from "node:path";
import { splitFrontMatter } from "../../config/front-matter.js";
import { messageOf } from "../../failures/errors.js";
import { someOf } from "../../failures/some-of.js";
import { type Item, type PlanFile, paragraphs, type Reading, refuse } from "../plan.js";
import { type Fields, labelled, termsIn } from "../records.js";
import { statusFrom, unknownStatuses } from "../status.js";
import { plainFolder } from "./sections.js";

const HAS_FRONT_MATTER = /^\s*---[ \t]*\n/;
const STATUS = /^(status:[ \t]*)(["']?)(.*?)\2[ \t]*(?:#.*)?$/m;

/** The tasks of a folder. Those in `finished` have been moved away, and count as done whatever they say. */
export function taskFolder(files: PlanFile[], finished: PlanFile[]): Reading | undefined {
  const read = files.map((file) => ({ file, task: taskIn(file) }));
  const tasks = read.flatMap(({ task }) => task ?? []);
  if (tasks.length === 0) return plainFolder(files);
  const keys = new Set(tasks.map(({ item }) => item.key));
  const moved = finished.flatMap((file) => taskIn(file, true)?.item ?? []).filter(({ key }) => !keys.has(key));
  const others = read.flatMap(({ file, task }) =>
    task || /^readme\./i.test(basename(file.name)) ? [] : basename(file.name),
  );
  const notes = [
    ...unknownStatuses(tasks.map(({ fields }) => fields.status)),
    ...(others[0]
      ? [`These have no front matter with an id, a title or a status, and are left out: ${someOf(others, 5)}.`]
      : []),
  ];
  const items = [...tasks.map(({ item }) => item), ...moved.map((item): Item => ({ ...item, status: "finished" }))];
  return { form: "a folder of task files", items, notes };
}

/** A checklist may have front matter too, so a file with boxes needs an id to be one task. */
export function taskFile(file: PlanFile): Reading | undefined {
  const task = taskIn(file, true);
  const { id, title, status } = task?.fields ?? {};
  const isTask =
    id === undefined ? status !== undefined && !/^\s*[-*+] \[.\]/m.test(file.text) : (title ?? status) !== undefined;
  if (!task || !isTask) return undefined;
  return { form: "a task file", items: [task.item], notes: unknownStatuses([task.fields.status]) };
}

function taskIn(file: PlanFile, isLenient = false): { item: Item; fields: Fields } | undefined {
  const { name, text } = file;
  const { fields, body } = HAS_FRONT_MATTER.test(text) ? frontMatterOf(file, isLenient) : { fields: {}, body: "" };
  const { id, key, title, status, description, acceptance_criteria, acceptanceCriteria } = fields as Fields;
  if ([id, key, title, status].every((each) => each === undefined)) return undefined;
  // To YAML, 1.10 and 007 are numbers.
  const written = typeof id === "number" && /^id:[ \t]*(\S+)/m.exec(text)?.[1];
  const own = written || `${id ?? key ?? basename(name).replace(/\.\w+$/, "")}`;
  const criteria = labelled("Acceptance criteria", acceptance_criteria ?? acceptanceCriteria);
  const item: Item = {
    ...termsIn(fields),
    key: own,
    title: `${title ?? /^# +(.+)$/m.exec(body)?.[1] ?? own}`.trim(),
    details: paragraphs(labelled("", description), body, criteria),
    status: statusFrom(status),
    file: name,
    line: 1,
    ticks: ticksIn(text),
  };
  return { item, fields };
}

function frontMatterOf({ name, text }: PlanFile, isLenient: boolean): { fields: Fields; body: string } {
  try {
    const { fields, body } = splitFrontMatter(text);
    return { fields: Object(fields), body };
  } catch (error) {
    return isLenient ? { fields: {}, body: "" } : refuse(name, undefined, `${messageOf(error)}.`);
  }
}

/** The new status is in the letter case of the old one. A file that has none gets one. */
function ticksIn(text: string): Item["ticks"] {
  const start = HAS_FRONT_MATTER.exec(text)?.[0].length ?? 0;
  const found = STATUS.exec(text.slice(0, text.indexOf("\n---", start)));
  if (!found) return [{ offset: start, length: 0, text: "status: done\n" }];
  const [, label = "", quote = "", old = ""] = found;
  const done = /^[A-Z_ -]+$/.test(old) ? "DONE" : /^[A-Z]/.test(old) ? "Done" : "done";
  return [
    {
      offset: found.index + label.length + quote.length,
      length: old.length,
      text: label.endsWith(":") ? ` ${done}` : done,
    },
  ];
}
