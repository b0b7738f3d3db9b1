import type { Command } from "commander";
import { oneLine } from "../../../failures/printable.js";
import { BroodCommand } from "../command.js";
import type { Link } from "../daemon-link.js";
import { withSupervisor } from "../hosting.js";
import { type MapOptions, mapOptions } from "../map/options.js";
import { runMapAndWait } from "../map/run-and-wait.js";
import { collect } from "../options.js";
import { print, printJson, stderr, stdout, tell, tellNote } from "../output.js";
import { spawnRequest } from "../spawn-options.js";
import { planLine, taskLines } from "../view/plans.js";

type Options = MapOptions & { dryRun?: boolean; only?: string[] };

/** Before a night, no more tasks than this are listed. */
const MOST_LISTED = 40;

export const workCommand = new BroodCommand("work", "do the open tasks of a plan, and land them on a branch")
  .description(
    "Do the open tasks of a plan in their order, each in a sandbox, and land them on the branch brood-JOB. " +
      "Run again, it redoes nothing that has landed. The setting `work` holds defaults for these options.",
  )
  .argument("<plan>", "a checklist, a folder of task files, or the file of a planning tool or a tracker")
  .option("--dry-run", "say which tasks it finds and in what order, and start nothing")
  .option("--only <key>", "do only this task, and those that it comes after", collect)
  .option("-p, --prompt <template>", "what each task is told (default: {task})")
  .addOptions(mapOptions())
  .json()
  .examples("brood work plan.md --dry-run", "brood work plan.md --background --max-cost 50", "brood work backlog/tasks")
  .action((path: string, options: Options, command: Command) => {
    // What was not typed must not outrank the setting.
    const typed = Object.entries(options).filter(([name]) => command.getOptionValueSource(name) !== "default");
    return withSupervisor(options, (link) => work(link, path, Object.fromEntries(typed)));
  });

async function work(link: Link, path: string, options: Options): Promise<void> {
  const { prompt, message, concurrency, fresh, only, dryRun, json } = options;
  const { prepareWork } = await import("../../work.js");
  const given = { ...spawnRequest(options), prompt, message, concurrency, fresh, only };
  const { plan, job, into, tasks, landed, dropped, unchosen, notes, request } = await prepareWork(
    (survey) => link.ask("surveyWork", survey),
    path,
    given,
  );
  const map = dryRun ? undefined : request();

  const shown = dryRun ? tasks : tasks.slice(0, MOST_LISTED);
  const lines = [
    planLine(plan, tasks.length, { "landed before": landed, dropped, "not chosen": unchosen }),
    ...(json ? [] : taskLines(shown, dryRun ? stdout : stderr)),
    ...(!json && shown.length < tasks.length
      ? [`  And ${tasks.length - shown.length} more, which --dry-run lists.`]
      : []),
    ...(tasks[0]
      ? [`The job is ${job}, and its work ${dryRun ? "would land" : "lands"} on the branch ${oneLine(into)}.`]
      : []),
    ...(tasks[0] && map ? budgetLines(map.each) : []),
  ];
  if (dryRun && !json) await print(lines.join("\n"));
  else tell(lines.join("\n"));
  for (const note of notes) tellNote(note);
  if (dryRun) return json ? printJson(tasks.map(({ check: _, ...task }) => task)) : undefined;

  if (map) await runMapAndWait(link, map, options);
  if (!json || options.background) return;
  await printJson(
    await link
      .ask("jobTasks", { job, cwd: options.cwd ?? "." })
      .catch((error: unknown) => (tasks[0] ? Promise.reject(error) : [])),
  );
}

function budgetLines({ maxCost, maxTokens }: { maxCost?: number; maxTokens?: number }): string[] {
  const limits = [maxCost && `cost $${maxCost}`, maxTokens && `used ${maxTokens} tokens`].filter(Boolean);
  return limits[0] ? [`It stops once it has ${limits.join(" or ")}.`] : [];
}
