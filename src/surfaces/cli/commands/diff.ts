import { oneLine, printable } from "../../../failures/printable.js";
import { counted } from "../../../format.js";
import type { Diff } from "../../../worktrees/index.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { chosenChildren, type JobOption, jobOption } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { labelOf } from "../view/children.js";
import { coloredDiff, widthOf } from "../view/text.js";

export const diffCommand = new BroodCommand("diff", "show what children have changed")
  .description("Show what each child has changed in its worktree, committed or not, or else what it has landed.")
  .childArgument("[id...]")
  .option("--stat", "list the files, with the lines added and removed")
  .addOption(jobOption())
  .json()
  .examples("brood diff docs", "brood diff --stat --job nightly")
  .linkedAction(async (link, given: string[], { stat, job, json }: JsonOptions<JobOption & { stat?: boolean }>) => {
    const children = await chosenChildren(link, given, { job });
    const ids = children.filter(({ worktree }) => worktree || job === undefined).map(({ id }) => id);
    if (ids.length === 0) tell(`No child of the job ${job} has changes to merge.`);
    for (const id of ids) {
      const found = await link.ask("diff", { id, stat });
      if (json) await printJson([found]);
      else if (found.files.length === 0) tell(`${labelOf(found)} has no changes to merge.`);
      else if (stat) await print(statOf(found));
      else await print((children.length > 1 ? `${heading(found)}\n` : "") + patchOf(found));
    }
  });

function heading(found: Diff): string {
  const sum = (key: "added" | "removed"): number => found.files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
  const size = `${counted(found.files.length, "file")}, ${lineCounts(sum("added"), sum("removed"))}`;
  return `${stdout.colors.bold(labelOf(found))}: ${size}`;
}

function statOf(found: Diff): string {
  const rows = found.files.map(({ path, from, added, removed = 0 }) => ({
    name: oneLine(from ? `${from} → ${path}` : path),
    size: added === undefined ? "binary" : lineCounts(added, removed),
  }));
  const width = rows.reduce((widest, { name }) => Math.max(widest, widthOf(name)), 0);
  const lines = rows.map(({ name, size }) => `  ${name}${" ".repeat(width - widthOf(name))}  ${size}`);
  return [heading(found), ...lines].join("\n");
}

function lineCounts(added: number, removed: number): string {
  return `${stdout.colors.green(`+${added}`)} ${stdout.colors.red(`-${removed}`)}`;
}

/** Exact for a program, and made safe for a terminal. */
function patchOf({ patch = "" }: Diff): string {
  return process.stdout.isTTY ? coloredDiff(printable(patch), stdout) : patch;
}
