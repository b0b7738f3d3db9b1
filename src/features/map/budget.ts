import { cancelTree, type Failure, type Lifecycle, type Run, totalUsage } from "../../lifecycle/index.js";
import { type Budget, overrun } from "../budget/index.js";
import { optionsOf } from "../feature.js";
import { membersOf, type RowOptions } from "./members.js";

const HINT = "The budget covers the whole map. Run it again with a larger one to go on.";

/** Ends every row of the run's map if its budget is spent, and gives that failure. */
export function stopIfSpent(life: Lifecycle, { child }: Run): Failure | undefined {
  for (const id of [child.id, ...child.ancestors]) {
    const member = life.child(id);
    const { row, maxCost, maxTokens } = optionsOf<RowOptions & Budget>(member);
    if (!row || !member.spec.group || (maxCost ?? maxTokens) === undefined) continue;
    const members = membersOf(life, member.spec.group.id);
    const spent = overrun({ maxCost, maxTokens }, totalUsage(members.map(({ treeUsage }) => treeUsage)));
    if (!spent) continue;
    const error = { ...spent, message: spent.message.replace(/^It\b/, "The map"), hint: HINT };
    for (const { id: top } of members) void cancelTree(life, top, { state: "failed", error });
    return error;
  }
  return undefined;
}
