import { BroodCommand, type JsonOptions } from "../command.js";
import { act, isOfChild } from "../daemon-link.js";
import { type JobOption, jobOption, requireIdsOrJob } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { outcomeLine } from "../view/children.js";

export const cancelCommand = new BroodCommand("cancel", "end a child's run")
  .description("Cancel a child and its foreground children, and return when they have ended.")
  .childArgument("[id]")
  .option("--tree", "cancel its background descendants too")
  .addOption(jobOption())
  .json()
  .examples("brood cancel lead --tree", "brood cancel --job nightly")
  .action(async (id: string | undefined, { tree, job, json }: JsonOptions<JobOption & { tree?: boolean }>) => {
    requireIdsOrJob(id === undefined ? [] : [id], { job });
    const wasFollowed = job !== undefined && !isOfChild() && (await act("stopFollowing", { job }));
    if (wasFollowed) tell(`The pull requests of the job ${job} are followed no longer.`);
    const ended = await (job === undefined ? act("cancel", { id: id ?? "", tree }) : act("cancelJob", { job }));
    if (job !== undefined && ended.length === 0)
      return wasFollowed ? undefined : tell(`Nothing of the job ${job} is live.`);
    await (json ? printJson(ended) : print(ended.map((child) => outcomeLine(child, stdout)).join("\n")));
  });
