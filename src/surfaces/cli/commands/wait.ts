import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../../config/duration.js";
import { BroodCommand } from "../command.js";
import { chosenChildren, jobOption } from "../options.js";
import { type WaitOptions, waitFor } from "../wait-for.js";

export const waitCommand = new BroodCommand("wait", "print children's reports when they end")
  .description("Print each child's report for its current or last run, in the order given.")
  .childArgument("[id...]")
  .addOption(jobOption())
  .option("--any", "print only the first report to arrive")
  .option("--timeout <duration>", "stop waiting after this long (exit 124); the children go on", milliseconds)
  .json()
  .examples("brood wait docs", "brood wait docs tests --any --timeout 5m")
  .linkedAction(async (link, ids: string[], options: WaitOptions) => {
    await waitFor(link, await chosenChildren(link, ids, options), options);
  });

function milliseconds(typed: string): number {
  const parsed = parseDuration(typed);
  if (parsed === undefined) throw new InvalidArgumentError("Expected a duration such as 90, 90s, 5m or 2h.");
  return parsed;
}
