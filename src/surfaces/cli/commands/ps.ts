import { BroodCommand, type JsonOptions } from "../command.js";
import { ask, type Link, withLink } from "../daemon-link.js";
import { print, printJson, stdout, tell } from "../output.js";
import { childTable } from "../view/children.js";

export const psCommand = new BroodCommand("ps", "list the live children")
  .description("List the live children as a tree.")
  .option("--all", "ended children too")
  .option("-w, --watch", "keep it up to date, until q or Ctrl-C")
  .json()
  .examples("brood ps --all", "brood ps --watch")
  .action(async ({ all, json, watch }: JsonOptions<{ all?: boolean; watch?: boolean }>) => {
    if (watch) return withLink(async (link: Link) => (await import("../live/watch.js")).watch(link, { all, json }));
    const listing = await ask("list", { all });
    if (json) await printJson(listing.children);
    else if (listing.children.length > 0) await print(childTable(listing, stdout));
    else
      tell(all ? "No children yet. `brood run` starts one." : "No live children. `brood ps --all` lists ended ones.");
  });
