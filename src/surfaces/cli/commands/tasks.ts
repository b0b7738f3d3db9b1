import type { TeamTask } from "../../../features/team/index.js";
import type { Api } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { withLink } from "../daemon-link.js";
import { print, printJson, stdout, tell } from "../output.js";
import { oneLine } from "../view/text.js";

export const tasksCommand = new BroodCommand("tasks", "show a team's task list")
  .description("Show the task list of the team that a child leads or is in.")
  .childArgument("<id>")
  .json()
  .examples("brood tasks lead")
  .action((id: string, options: JsonOptions) => withLink((link) => link.persist((api) => show(api, id, options))));

async function show(api: Api, id: string, { json }: JsonOptions): Promise<void> {
  const tasks = await api.tasks({ id });
  if (json) return printJson(tasks);
  if (tasks.length === 0) return tell("The team has no tasks yet.");
  const owners = [...new Set(tasks.flatMap(({ owner }: TeamTask) => owner ?? []))];
  const shown = await Promise.all(owners.map((owner: string) => api.show({ id: owner })));
  const names = new Map(shown.map(({ child }) => [child.id, child.name ?? child.id]));
  await print(tasks.map((task: TeamTask) => lineOf(task, tasks, names)).join("\n"));
}

function lineOf(
  { id, status, subject, owner, blockedBy }: TeamTask,
  all: TeamTask[],
  names: Map<string, string>,
): string {
  const { dim, green, yellow } = stdout.colors;
  const waitsFor = blockedBy.filter((other: number) => all[other - 1]?.status !== "completed");
  const mark = { completed: green("✓"), in_progress: yellow("●"), pending: dim("○") }[status];
  const remark = owner ? names.get(owner) : waitsFor.length > 0 && `after ${waitsFor.join(", ")}`;
  return `${mark} ${String(id).padStart(String(all.length).length)} ${oneLine(subject)}${remark ? dim(`  ${remark}`) : ""}`;
}
