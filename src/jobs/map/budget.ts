import { type Budget, overrun } from "../../features/budget/index.js";
import { type Core, optionsOf } from "../../features/feature.js";
import { cancelTrees, type Failure, type Run, totalUsage, type Usage } from "../../lifecycle/index.js";
import type { RowOptions } from "./rows.js";

const HINT = "The budget covers the whole map. Run it again with a larger one to go on.";

/** What each map has spent. It has a table, so that no row reads the others and `prune` resets nothing. */
export const SPENDING_TABLE = `
  CREATE TABLE map_spending (map TEXT PRIMARY KEY, inputTokens REAL, outputTokens REAL, costUsd REAL) WITHOUT ROWID;
  INSERT INTO map_spending
  SELECT group_id, sum(body ->> '$.treeUsage.inputTokens'), sum(body ->> '$.treeUsage.outputTokens'),
         sum(body ->> '$.treeUsage.costUsd')
  FROM children WHERE group_id IS NOT NULL AND CASE WHEN json_valid(body) THEN body ->> '$.spec.options.row' END NOT NULL
  GROUP BY group_id`;

export function addSpending(core: Core, run: Run, usage: Usage): void {
  for (const { map } of mapsOf(core, run)) {
    const { inputTokens = null, outputTokens = null, costUsd = null } = totalUsage([spentBy(core, map), usage]) ?? {};
    core.database.write("REPLACE INTO map_spending VALUES (?, ?, ?, ?)", map, inputTokens, outputTokens, costUsd);
  }
}

export function forgetSpending({ database }: Core, map: string): void {
  database.write("DELETE FROM map_spending WHERE map = ?", map);
}

/** Ends every row of the run's map if its budget is spent, and gives that failure. */
export function stopIfSpent(core: Core, run: Run): Failure | undefined {
  const { life } = core;
  if (run.row.outcome) return undefined;
  for (const { map, maxCost, maxTokens } of mapsOf(core, run)) {
    if ((maxCost ?? maxTokens) === undefined) continue;
    const spent = overrun({ maxCost, maxTokens }, spentBy(core, map));
    if (!spent) continue;
    const error = { ...spent, message: spent.message.replace(/^It\b/, "The map"), hint: HINT };
    const rows = [...life.live.values()].flatMap((other) => mapsOf(core, other)).filter((row) => row.map === map);
    const tops = rows.map(({ id }) => id);
    void cancelTrees(life, tops, { state: "failed", error });
    return error;
  }
  return undefined;
}

/** The maps of which the run's child, or one above it, is a row. */
function mapsOf({ life }: Core, { child }: Run): (Budget & { id: string; map: string })[] {
  return [child.id, ...child.ancestors].flatMap((id) => {
    const member = life.child(id);
    const { row, maxCost, maxTokens } = optionsOf<RowOptions & Budget>(member);
    return row && member.spec.group ? { id, map: member.spec.group.id, maxCost, maxTokens } : [];
  });
}

function spentBy({ database }: Core, map: string): Usage | undefined {
  // Cast, since libsql aborts the process on a damaged value that it takes for text.
  const amounts = ["inputTokens", "outputTokens", "costUsd"].map((column) => `CAST(${column} AS REAL) AS ${column}`);
  return totalUsage([database.get<Usage>(`SELECT ${amounts.join(", ")} FROM map_spending WHERE map = ?`, map)]);
}
