import { oneLine, printable } from "../../failures/printable.js";
import type { Task } from "../../records.js";
import { EXIT_CODES, exitCodeOfTask } from "./exit-codes.js";
import { print, printJson, stdout, tell } from "./output.js";
import { taskHeading } from "./view/reports.js";
import { clip, wrap } from "./view/text.js";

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
