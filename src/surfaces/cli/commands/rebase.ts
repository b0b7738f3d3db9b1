import { BroodCommand, type JsonOptions } from "../command.js";
import type { JobOption } from "../options.js";
import { explainingWait, printRebuilding } from "../print-rebuilding.js";

export const rebaseCommand = new BroodCommand("rebase", "rebuild a job's branch on today's commits")
  .description(
    "Rebuild a job's branch on the tip of the branch that it began from, and check it. Tasks that are there already " +
      "count as landed, and those that no longer fit are mended by their authors.",
  )
  .option("--job <name>", "that job (default: this project's newest)")
  .option("--onto <ref>", "the branch or the commit to build on")
  .json()
  .examples("brood rebase", "brood rebase --job plan --onto origin/main")
  .linkedAction(async (link, { job, onto, json }: JsonOptions<JobOption & { onto?: string }>) => {
    const { tasks, mending, notes } = await explainingWait(link.act("rebase", { job, onto }));
    const mended = tasks.filter(({ child = "" }) => mending.includes(child));
    await printRebuilding(notes, tasks, mended, json);
  });
