import type { Command } from "commander";
import type { Api } from "../../../supervisor/api.js";
import { type Link, withLink } from "../daemon-link.js";
import { examples, ID_HELP, type JsonOption, jsonOption } from "../options.js";
import { print, printJson, stdout } from "../output.js";
import { outcomeLine } from "../view/children.js";

export function addPromote(program: Command): void {
  program
    .command("promote")
    .summary("move a child to the background")
    .description("Move a foreground child to the background. Its work goes on, and whoever waited gets its id.")
    .argument("<id>", ID_HELP)
    .addOption(jsonOption())
    .addHelpText("after", examples("brood promote tests"))
    .action(promote);
}

async function promote(id: string, { json }: JsonOption): Promise<void> {
  const child = await withLink((link: Link) => link.once((api: Api) => api.promote({ id })));
  await (json ? printJson([child]) : print(outcomeLine(child, stdout)));
}
