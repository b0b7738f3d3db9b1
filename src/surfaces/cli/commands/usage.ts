import { Option } from "commander";
import { oneLine } from "../../../failures/printable.js";
import type { Spending } from "../../../features/usage/index.js";
import { counted, formatCost } from "../../../format.js";
import { totalUsage } from "../../../records.js";
import type { Requests } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { print, printJson, stdout, tell } from "../output.js";
import { table, widthOf } from "../view/text.js";

const LONGEST_BAR = 20;
const GROUPINGS = ["agent", "model", "job", "day", "project"];

export const usageCommand = new BroodCommand("usage", "show what has been spent")
  .description(
    "Show the tokens that agents have used and their cost, told or estimated, also for children that were pruned.",
  )
  .addOption(new Option("--by <what>", "how to group it (default: agent)").choices(GROUPINGS))
  .option("--since <duration>", "only the last 12h, 7d and so on")
  .option("--job <name>", "only that job")
  .json()
  .examples("brood usage --since 12h", "brood usage --by day")
  .action(async ({ by, since, job, json }: JsonOptions<Requests["usage"]>) => {
    const groups = await ask("usage", { by, since, job });
    if (json) return printJson(groups);
    if (groups.length === 0)
      return tell(`Nothing${job ? ` of the job ${job}` : ""} has run ${since ? `in the last ${since}` : "yet"}.`);
    await print(spendingTable(groups, by ?? "agent"));
  });

/** The bars get the room that the figures leave. */
function spendingTable(groups: Spending[], by: string): string {
  const { bold, cyan } = stdout.colors;
  const sum = (key: "runs" | "unpriced"): number => groups.reduce((total, group) => total + group[key], 0);
  const heading = [by.toUpperCase(), "RUNS", "TOKENS IN", "TOKENS OUT", "COST", "UNPRICED", ""];
  const rows = groups.map((group) => [
    oneLine([group.group ?? "(none)", group.project].filter(Boolean).join(" in ")),
    ...figuresOf(group),
  ]);
  rows.push([bold("total"), ...figuresOf({ runs: sum("runs"), unpriced: sum("unpriced"), ...totalUsage(groups) })]);
  const taken = Math.max(...table(heading, rows, stdout).split("\n").map(widthOf));
  const longest = Math.min(LONGEST_BAR, stdout.columns - taken - 2);
  const most = Math.max(...groups.map(({ costUsd = 0 }) => costUsd));
  const barOf = (cost = 0): string => (cost && longest > 0 ? cyan("█".repeat(Math.ceil((cost / most) * longest))) : "");
  const barred = rows.map((row, at) => [...row, barOf(groups[at]?.costUsd)]);
  return table(heading, barred, stdout);
}

function figuresOf({ runs, inputTokens, outputTokens, costUsd, estimated, unpriced }: Spending): string[] {
  const counts = [runs, inputTokens, outputTokens].map((count) => count?.toLocaleString("en") ?? "?");
  const cost = costUsd === undefined ? "?" : formatCost(costUsd, 0.1, estimated);
  return [...counts, cost, unpriced > 0 ? counted(unpriced, "run") : ""];
}
