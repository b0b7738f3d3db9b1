// From a file or a folder to what it says. The readers are tried in the order in which they stand here.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readRegularFile, whyUnreadable } from "../config/regular-file.js";
import { decodeText } from "../config/text-file.js";
import { BroodError } from "../failures/errors.js";
import { outlineOf } from "./outline.js";
import type { PlanFile, Reading } from "./plan.js";
import { beads } from "./readers/beads.js";
import { checklist } from "./readers/checklist.js";
import { githubIssues } from "./readers/github.js";
import { kiro } from "./readers/kiro.js";
import { ralph } from "./readers/ralph.js";
import { sections } from "./readers/sections.js";
import { specKit } from "./readers/spec-kit.js";
import { table } from "./readers/table.js";
import { taskFile, taskFolder } from "./readers/task-files.js";
import { taskMaster } from "./readers/task-master.js";
import { exportedRecords, jsonOf, propertyOf } from "./records.js";

const MOST_MEGABYTES = 50;
/** Where finished task files are moved to, within their folder or beside it. */
const FINISHED_FOLDERS = ["done", "completed", "archive", "archived", "../completed", "../done", "../archive/tasks"];

export const EXPECTED =
  'Expected a Markdown checklist ("- [ ] Do this"), a folder of task files that have front matter or numbers, the JSON of Task Master or Ralph, an ' +
  "export of Beads, GitHub, Jira or Linear, or a table with a column named task or title.";

/** Gives nothing if the text is no plan. `tag` is the one of Task Master's to read. */
export function readText(name: string, text: string, tag?: string): Reading | undefined {
  const file = fileOf(name, text);
  const root = jsonOf(file);
  const records = exportedRecords(file);
  if (root ?? records[0])
    return (
      ralph(file, root) ??
      taskMaster(file, root, tag) ??
      beads(file, records) ??
      githubIssues(file, records) ??
      table(file)
    );
  if (/\.(?:csv|tsv|json|jsonl|ndjson)$/i.test(name)) return table(file);
  const outline = outlineOf(file.text);
  return (
    taskFile(file) ??
    specKit(file, outline) ??
    kiro(file, outline) ??
    sections(file, outline) ??
    checklist(file, outline) ??
    table(file)
  );
}

export function readFolder(folder: string): Reading | undefined {
  const finished = FINISHED_FOLDERS.map((name) => join(folder, name)).filter(
    (path) => basename(path) !== basename(folder) || path.includes("archive"),
  );
  return taskFolder(markdownIn(folder), finished.flatMap(markdownIn));
}

/** The file that a path means: itself, or the tasks.md of a folder such as Kiro and Spec Kit make for a feature. */
export function planAt(path: string): string {
  return isFolder(path) && existsSync(join(path, "tasks.md")) ? join(path, "tasks.md") : path;
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** The tag that Task Master has been switched to, if the file lies where it keeps its tasks. */
export function tagOf(path: string): string | undefined {
  const state = join(dirname(path), "..", "state.json");
  const isOfTaskMaster = basename(dirname(path)) === "tasks" && existsSync(state);
  return isOfTaskMaster ? propertyOf(jsonOf(fileOf(state, textAt(state))), "currentTag")?.value : undefined;
}

export function textAt(path: string): string {
  try {
    const text = decodeText(readRegularFile(path, MOST_MEGABYTES));
    if (text.includes("\0")) throw new Error("it is not text");
    return text;
  } catch (error) {
    throw new BroodError("usage", `Cannot read the plan ${path}: ${whyUnreadable(error)}.`);
  }
}

export function fileOf(name: string, text: string): PlanFile {
  return { name, text: text.replace(/\r\n?/g, "\n") };
}

function markdownIn(folder: string): PlanFile[] {
  const names = isFolder(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.(?:md|markdown)$/i.test(name)) : [];
  const inOrder = names.sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => join(folder, name));
  return inOrder.map((path) => fileOf(path, textAt(path)));
}
