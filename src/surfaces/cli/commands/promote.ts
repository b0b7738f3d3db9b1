import { BroodCommand, type JsonOptions } from "../command.js";
import { act } from "../daemon-link.js";
import { print, printJson, stdout } from "../output.js";
import { outcomeLine } from "../view/children.js";

export const promoteCommand = new BroodCommand("promote", "move a child to the background")
  .description("Move a foreground child to the background. Its work goes on, and whoever waited gets its id.")
  .childArgument("<id>")
  .json()
  .examples("brood promote tests")
  .action(async (id: string, { json }: JsonOptions) => {
    const child = await act("promote", { id });
    await (json ? printJson([child]) : print(outcomeLine(child, stdout)));
  });
