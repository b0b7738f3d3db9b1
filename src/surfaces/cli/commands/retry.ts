import { BroodCommand, type JsonOptions } from "../command.js";
import { withSupervisor } from "../hosting.js";
import { type JobOption, jobOption, requireIdsOrJob } from "../options.js";
import { print, printJson, tellNote } from "../output.js";
import { waitFor } from "../wait-for.js";

type Options = JsonOptions<JobOption & { agent?: string; background?: boolean }>;

export const retryCommand = new BroodCommand("retry", "resume children that failed or were cancelled")
  .description("Resume those that failed or were cancelled, with the options that they had, and print their reports.")
  .childArgument("[id...]")
  .addOption(jobOption())
  .option("-a, --agent <agent[:model]>", "hand them to this agent or model")
  .option("--background", "print their ids and return at once")
  .json()
  .examples("brood retry --job nightly", "brood retry docs -a claude")
  .action((ids: string[], options: Options) => {
    requireIdsOrJob(ids, options);
    return withSupervisor({}, async (link) => {
      const resumed = await link.act("retry", { ids, job: options.job, agent: options.agent });
      if (resumed.length === 0) tellNote("None of them failed or was cancelled, so there is nothing to retry.");
      if (!options.background) return waitFor(link, resumed, options);
      await (options.json ? printJson(resumed) : print(resumed.map(({ id }) => id).join("\n")));
    });
  });
