import { oneLine, shellWord } from "../../../failures/printable.js";
import { counted } from "../../../format.js";
import type { Report } from "../../../records.js";
import type { Started } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { type Link, takeReport } from "../daemon-link.js";
import { EXIT_CODES, exitCodeOfReport } from "../exit-codes.js";
import { Interrupts } from "../interrupts.js";
import { print, printJson, stderr, stdout, tell, tellNote } from "../output.js";
import { taskLines } from "../view/plans.js";
import { reportRemarks } from "../view/reports.js";

type Options = JsonOptions<{ output: string; agent?: string; model?: string }>;

export const planCommand = new BroodCommand("plan", "have an agent draft a plan for a goal")
  .description(
    "Have a read-only agent study this repository, and draft a checklist for `brood work`. Nothing is started.",
  )
  .argument("<goal>", "what the plan is to achieve")
  .option("-o, --output <file>", "where to write it, which must not exist yet", "plan.md")
  .option("-a, --agent <name>", "the agent that drafts it")
  .option("--model <model>", "the model it should use")
  .json()
  .examples("brood plan 'Let people upload files'")
  .linkedAction(async (link, goal: string, { output, json, ...who }: Options) => {
    const { draftPlan } = await import("../../draft-plan.js");
    const { file, tasks, report } = await draftPlan(
      {
        start: async (request) => reportOf(link, await link.act("spawn", { ...who, ...request, typed: true })),
        send: async (id, prompt) => reportOf(link, await link.act("send", { id, prompt })),
      },
      goal,
      output,
    );
    if (file === undefined) {
      process.exitCode = exitCodeOfReport(report) || EXIT_CODES.failed;
      return json ? printJson([report]) : tell([...reportRemarks(report, stderr), "No plan was written."].join("\n"));
    }
    if (json) return printJson([{ file, tasks }]);
    const next = `Read it, above all its checks, which are commands. Then: brood work ${shellWord(file)}`;
    await print(
      [`${oneLine(file)} has ${counted(tasks.length, "task")}:`, ...taskLines(tasks, stdout), next].join("\n"),
    );
  });

async function reportOf(link: Link, { child, prompt, notes }: Started): Promise<Report> {
  for (const note of notes) tellNote(note);
  tell(stderr.colors.dim(`${child.agent} is drafting the plan. To follow it: brood logs ${child.id} --follow`));
  const interrupts = new Interrupts();
  interrupts.onFirst(() => void Promise.allSettled([link.ask("cancel", { id: child.id })]));
  const { value, acknowledge } = await takeReport(link, { id: child.id, prompt });
  interrupts.release();
  await acknowledge();
  return value;
}
