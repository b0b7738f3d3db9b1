import type { Command } from "commander";
import type { Api } from "../../../supervisor/api.js";
import { type Link, withLink } from "../daemon-link.js";
import { examples, type JsonOption, jsonOption } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { childTable } from "../view/children.js";

interface Options extends JsonOption {
  all?: boolean;
  watch?: boolean;
}

export function addPs(program: Command): void {
  program
    .command("ps")
    .summary("list the live children")
    .description("List the live children as a tree.")
    .option("--all", "ended children too")
    .option("-w, --watch", "keep it up to date, until q or Ctrl-C")
    .addOption(jsonOption())
    .addHelpText("after", examples("brood ps --all", "brood ps --watch"))
    .action(ps);
}

async function ps({ all, json, watch }: Options): Promise<void> {
  if (watch) return withLink(async (link: Link) => (await import("../live/watch.js")).watch(link, { all, json }));
  const listing = await withLink((link: Link) => link.persist((api: Api) => api.list({ all })));
  if (json) await printJson(listing.children);
  else if (listing.children.length > 0) await print(childTable(listing, stdout));
  else tell(all ? "No children yet. `brood run` starts one." : "No live children. `brood ps --all` lists ended ones.");
}
