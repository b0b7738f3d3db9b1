import type { Command } from "commander";
import type { Child } from "../../../lifecycle/records.js";
import type { Api } from "../../../supervisor/api.js";
import { type Link, withLink } from "../daemon-link.js";
import { examples, ID_HELP, type JsonOption, jsonOption } from "../options.js";
import { print, printJson, stdout } from "../output.js";
import { outcomeLine } from "../view/children.js";

interface Options extends JsonOption {
  tree?: boolean;
}

export function addCancel(program: Command): void {
  program
    .command("cancel")
    .summary("end a child's run")
    .description("Cancel a child and its foreground children, and return when they have ended.")
    .argument("<id>", ID_HELP)
    .option("--tree", "cancel its background descendants too")
    .addOption(jsonOption())
    .addHelpText("after", examples("brood cancel lead --tree"))
    .action(cancel);
}

async function cancel(id: string, { tree, json }: Options): Promise<void> {
  const ended = await withLink((link: Link) => link.once((api: Api) => api.cancel({ id, tree })));
  await (json ? printJson(ended) : print(ended.map((child: Child) => outcomeLine(child, stdout)).join("\n")));
}
