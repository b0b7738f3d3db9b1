import { Option } from "commander";
import type { Requests } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask, withLink } from "../daemon-link.js";
import { print, printJson, stdout, tell } from "../output.js";
import { childTable } from "../view/children.js";

const STATES = ["foreground", "background", "completed", "failed", "cancelled"];

export const psCommand = new BroodCommand("ps", "list the live children")
  .description("List the live children as a tree. Any filter searches ended children too.")
  .option("--all", "ended children too")
  .option("--job <name>", "only that job's children, and their descendants")
  .addOption(new Option("--state <state>", "only those in this state").choices(STATES))
  .option("-a, --agent <name>", "only those of this agent")
  .option("--since <duration>", "only those that were live in the last 12h, 7d and so on")
  .option("-w, --watch", "keep it up to date, until q or Ctrl-C")
  .json()
  .examples("brood ps --all", "brood ps --watch", "brood ps --state failed --since 12h")
  .action(async ({ json, watch, ...request }: JsonOptions<Requests["list"] & { watch?: boolean }>) => {
    const { all, ...filters } = request;
    if (watch) return withLink(async (link) => (await import("../live/watch.js")).watch(link, { ...request, json }));
    const { children } = await ask("list", request);
    if (json) await printJson(children);
    else if (children.length > 0) await print(childTable(children, stdout));
    else if (Object.keys(filters).length > 0) tell("No child matches.");
    else
      tell(all ? "No children yet. `brood run` starts one." : "No live children. `brood ps --all` lists ended ones.");
  });
