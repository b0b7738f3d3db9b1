import { oneLine } from "../../../failures/printable.js";
import type { TeamTask } from "../../../features/team/index.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { print, printJson, stdout, tell } from "../output.js";

export const tasksCommand = new BroodCommand("tasks", "show a team's task list")
  .description("Show the task list of the team that a child leads or is in.")
  .childArgument("<id>")
  .json()
  .examples("brood tasks lead")
  .linkedAction(async (link, id: string, { json }: JsonOptions) => {
    const tasks = await link.ask("tasks", { id });
    if (json) return printJson(tasks);
    if (tasks.length === 0) return tell("The team has no tasks yet.");
    const owners = [...new Set(tasks.flatMap(({ owner }) => owner ?? []))];
    const shown = await Promise.all(owners.map((owner) => link.ask("show", { id: owner })));
    const names = new Map(shown.map(({ child }) => [child.id, child.name ?? child.id]));
    await print(tasks.map((task) => lineOf(task, tasks, names)).join("\n"));
  });

function lineOf(task: TeamTask, all: TeamTask[], names: Map<string, string>): string {
  const { id, status, subject, owner, blockedBy } = task;
  const { dim, green, yellow } = stdout.colors;
  const waitsFor = blockedBy.filter((other) => all[other - 1]?.status !== "completed");
  const mark = { completed: green("✓"), in_progress: yellow("●"), pending: dim("○") }[status];
  const remark = owner ? names.get(owner) : waitsFor.length > 0 && `after ${waitsFor.join(", ")}`;
  return `${mark} ${String(id).padStart(String(all.length).length)} ${oneLine(subject)}${remark ? dim(`  ${remark}`) : ""}`;
}
