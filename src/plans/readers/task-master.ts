// Task Master's tasks.json, with or without tags, and any other JSON that has a list of `tasks`.
import type { Node } from "jsonc-parser";
import { someOf } from "../../failures/some-of.js";
import { slugOf } from "../keys.js";
import { type Item, type PlanFile, paragraphs, type Reading } from "../plan.js";
import {
  type Fields,
  type JsonRecord,
  labelled,
  otherFields,
  propertyOf,
  recordsIn,
  termsIn,
  ticksOf,
  titleIn,
} from "../records.js";
import { statusFrom, unknownStatuses } from "../status.js";

const KNOWN =
  "id title name description details testStrategy subtasks status priority done completed updatedAt createdAt complexity recommendedSubtasks expansionPrompt";

/** `currentTag` is the one that Task Master has been switched to, if that is known. */
export function taskMaster(file: PlanFile, root: Node | undefined, currentTag = "master"): Reading | undefined {
  const names = root?.type === "object" ? (root.children ?? []).map(({ children }) => `${children?.[0]?.value}`) : [];
  const tags = names.filter((name) => propertyOf(propertyOf(root, name), "tasks")?.children?.length);
  const tag = propertyOf(root, "tasks")
    ? undefined
    : ([currentTag, "master"].find((name) => tags.includes(name)) ?? tags[0]);
  const records = recordsIn(file, propertyOf(tag === undefined ? root : propertyOf(root, tag), "tasks"));
  if (records.length === 0 || !records.every(({ value }) => titleIn(value))) return undefined;

  const keys = new Set(records.map(({ value }) => `${value.id}`));
  const others = tags.filter((name) => name !== tag);
  const notes = [
    ...unknownStatuses(records.map(({ value }) => value.status)),
    ...(others[0]
      ? [`The tag ${tag} is read, and not ${someOf(others, 5)}. \`task-master use-tag\` chooses another.`]
      : []),
  ];
  return { form: "Task Master's tasks", items: records.map((record) => itemOf(file, record, keys)), notes };
}

function itemOf(file: PlanFile, record: JsonRecord, keys: Set<string>): Item {
  const { value, line } = record;
  const title = `${titleIn(value)}`;
  const key = `${value.id ?? slugOf(title)}`;
  const subtasks = Array.isArray(value.subtasks) ? value.subtasks.map(describeSubtask) : [];
  const { after, ...terms } = termsIn(value);
  const flag = ["done", "completed"].find((name) => typeof value[name] === "boolean");
  return {
    ...terms,
    key,
    title,
    details: paragraphs(
      value.description !== title && labelled("", value.description),
      labelled("Details", value.details),
      labelled("How to test it", value.testStrategy),
      labelled("Subtasks", subtasks),
      ...otherFields(value, KNOWN),
    ),
    status: flag && value[flag] ? "finished" : statusFrom(value.status),
    // "2.1" is a subtask of 2.
    after: after.map((each) => (keys.has(each) ? each : each.replace(/\.\d+$/, ""))).filter((each) => each !== key),
    file: file.name,
    line,
    ticks: flag ? ticksOf(record, flag, true) : ticksOf(record, "status", "done"),
  };
}

function describeSubtask(subtask: Fields | string): string {
  if (typeof subtask !== "object" || subtask === null) return `${subtask}`;
  const { title, description, details, testStrategy, status } = subtask;
  const state = statusFrom(status) === "open" ? "" : ` (${status})`;
  return [`${title}${state}`, description, details, testStrategy].filter(Boolean).join("\n").replaceAll("\n", "\n  ");
}
