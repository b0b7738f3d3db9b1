import type { Child } from "../../../lifecycle/records.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { act } from "../daemon-link.js";
import { print, printJson, stdout } from "../output.js";
import { outcomeLine } from "../view/children.js";

export const cancelCommand = new BroodCommand("cancel", "end a child's run")
  .description("Cancel a child and its foreground children, and return when they have ended.")
  .childArgument("<id>")
  .option("--tree", "cancel its background descendants too")
  .json()
  .examples("brood cancel lead --tree")
  .action(async (id: string, { tree, json }: JsonOptions<{ tree?: boolean }>) => {
    const ended = await act("cancel", { id, tree });
    await (json ? printJson(ended) : print(ended.map((child: Child) => outcomeLine(child, stdout)).join("\n")));
  });
