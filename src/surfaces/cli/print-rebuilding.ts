import { oneLine, printable } from "../../failures/printable.js";
import type { Task } from "../../records.js";
import { EXIT_CODES, exitCodeOfTask } from "./exit-codes.js";
import { print, printJson, stderr, stdout, tell } from "./output.js";
import { taskHeading } from "./view/reports.js";
import { clip, wrap } from "./view/text.js";

const QUIET_MS = 2000;

/** Tells a person at a terminal what a rebuild waits for, once it has taken a while. */
export function explainingWait<Value>(rebuild: Promise<Value>): Promise<Value> {
  const note = "Waiting for the merge queue, and for the check of the rebuilt branch…";
  const timer = setTimeout(() => process.stderr.isTTY && tell(stderr.colors.dim(note)), QUIET_MS);
  return rebuild.finally(() => clearTimeout(timer));
}

/** Says what became of a branch, and of the `affected` tasks. The exit code is 1 if any of those is not back on it. */
export async function printRebuilding(notes: string[], all: Task[], affected: Task[], json = false): Promise<void> {
  process.exitCode = affected.some((task) => exitCodeOfTask(task, 0, true) !== 0) ? EXIT_CODES.failed : 0;
  const said = notes.map(printable);
  if (json && said.length > 0) tell(said.join("\n"));
  if (json) return printJson(all);
  const lines = affected.flatMap(({ outcome, key, title, reason, next }) => [
    clip(taskHeading(outcome, key, title, stdout), stdout.columns),
    ...(next ? [`    ${oneLine(reason ?? "")}`, `    ${stdout.colors.cyan(next)}`] : []),
  ]);
  await print([...lines, ...said.flatMap((note) => wrap(note, stdout.columns, { hard: false }))].join("\n"));
}
