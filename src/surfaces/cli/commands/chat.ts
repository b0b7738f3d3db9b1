import type { Command, Option } from "commander";
import { BroodError } from "../../../failures/errors.js";
import type { LeadOptions } from "../chat/lead.js";
import { BroodCommand } from "../command.js";
import { type Link, withLink } from "../daemon-link.js";
import { withSupervisor } from "../hosting.js";
import { isWatched } from "../live/foreground.js";
import { type SpawnOptions, spawnOptions, spawnRequest } from "../spawn-options.js";

type Options = SpawnOptions & { name?: string };

const KEEP_ALIVE = "15m";
/** A lead outlives the chat, and the chat stays with it. */
const UNFIT = ["--background", "--no-daemon"];

export const chatCommand = new BroodCommand("chat", "talk to a lead agent")
  .description(
    "Talk to a lead agent while its children work. Esc cancels its step, Ctrl-B moves the children that it waits " +
      "for to the background, and Ctrl-D leaves. Off a terminal, each line of stdin is a prompt.",
  )
  .argument("[id]", "return to this child, in place of starting a lead")
  .option("--name <name>", "a name to use in place of the lead's id")
  .addOptions(spawnOptions().map((option) => option.hideHelp(UNFIT.includes(option.long ?? ""))))
  .json()
  .examples("brood chat -a claude --name lead", "brood chat lead")
  .action(async (id: string | undefined, { name, ...options }: Options, command: Command) => {
    checkOptions(command, id);
    const leadOptions: LeadOptions = { ...spawnRequest(options), name, keepAlive: options.keepAlive ?? KEEP_ALIVE };
    const find = async (link: Link) => (id === undefined ? undefined : (await link.ask("show", { id })).child);

    if (process.stdin.isTTY && process.stdout.isTTY && isWatched() && !options.json) {
      const { chatInteractively } = await import("../chat/interactive.js");
      return withSupervisor(options, async (link) => chatInteractively(link, leadOptions, await find(link)));
    }
    const { chatFromPipe } = await import("../chat/lead.js");
    return chatFromPipe(leadOptions, await withLink(find), options.json);
  });

function checkOptions(command: Command, id: string | undefined): void {
  const given = (option: Option): boolean => command.getOptionValueSource(option.attributeName()) === "cli";
  for (const { long = "" } of command.options.filter(given)) {
    if (UNFIT.includes(long)) throw new BroodError("usage", `A chat takes no ${long}. Use \`brood run\` for that.`);
    if (id === undefined || long === "--json") continue;
    throw new BroodError("usage", `${long} is for a new lead. Leave it out to return to a child, or leave out the id.`);
  }
}
