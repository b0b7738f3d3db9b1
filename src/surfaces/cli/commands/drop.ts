import { BroodError } from "../../../failures/errors.js";
import { oneLine } from "../../../failures/printable.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { explainingWait, printRebuilding } from "../print-rebuilding.js";
import { answerTo, canAsk } from "../question.js";

export const dropCommand = new BroodCommand("drop", "take tasks off their branch")
  .description(
    "Take landed tasks, and those that come after them, off their branch. A branch that broodkit made is rebuilt without " +
      "them and checked, and any other gets reverts. Their work is kept: `brood merge ID` puts one back.",
  )
  .childArgument("<id...>")
  .option("-y, --yes", "do not ask before the tasks that come after these are dropped too")
  .json()
  .examples("brood drop retry", "brood drop store docs --yes")
  .linkedAction(async (link, ids: string[], { yes, json }: JsonOptions<{ yes?: boolean }>) => {
    let dropped = await explainingWait(link.act("drop", { ids, careful: !yes }));
    if (dropped.heldBack) {
      const warning = `These come after that work, and would be dropped too: ${oneLine(dropped.heldBack)}.`;
      const answer = canAsk() ? await answerTo(`${warning} Go on? [y/N] `) : undefined;
      if (!/^y(?:es)?$/i.test(answer ?? ""))
        throw new BroodError(
          "refused",
          answer === undefined ? `${warning} Add --yes to go on. Nothing was dropped.` : "Nothing was dropped.",
        );
      dropped = await explainingWait(link.act("drop", { ids }));
    }
    await printRebuilding(dropped.notes, dropped.tasks, dropped.tasks, json);
  });
