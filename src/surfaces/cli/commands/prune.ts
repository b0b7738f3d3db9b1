import { oneLine } from "../../../failures/printable.js";
import type { Pruned } from "../../../features/prune/index.js";
import { counted } from "../../../format.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { act } from "../daemon-link.js";
import { collect } from "../options.js";
import { print, printJson } from "../output.js";
import { labelOf } from "../view/children.js";

type Options = JsonOptions<{ olderThan: string; discard?: string[] }>;

type Kept = Pruned & { state: "kept" };

export const pruneCommand = new BroodCommand("prune", "remove old children that have ended")
  .description(
    "Remove trees of children that have ended, with their transcripts. " +
      "One with unread reports, unmerged work or history that a fork needs is kept.",
  )
  .option("--older-than <duration>", "only those that ended this long ago: 0, 12h or 30d", "7d")
  .option("--discard <id>", "throw away the unmerged work and unread reports of a child and its descendants", collect)
  .json()
  .examples("brood prune --older-than 1d", "brood prune --discard docs")
  .action(async ({ json, ...request }: Options) => {
    const trees = await act("prune", request);
    await (json ? printJson(trees) : print(describe(trees, request)));
  });

function describe(trees: Pruned[], { olderThan, discard = [] }: Options): string {
  const total = (some: Pruned[]): number => some.reduce((sum, tree) => sum + tree.children, 0);
  const size = (some: Pruned[]): string => counted(total(some), "child", "children");
  const kept = trees.filter((tree) => tree.state === "kept");
  const recent = kept.filter(({ why }) => why === "recent");
  const needed = kept.filter(({ why }) => why !== "recent");
  return [
    ...(discard.length > 0 ? [`Discarded the work of ${oneLine(discard.join(", "))}.`] : []),
    `Removed ${size(trees.filter(({ state }) => state === "removed"))}.`,
    ...(recent.length > 0 ? [`Kept ${size(recent)} from the last ${olderThan} (--older-than).`] : []),
    ...needed.map((tree) => `Kept ${labelOf(tree)}: ${reasonOf(tree)}.`),
  ].join("\n");
}

function reasonOf({ child, why, by, detail }: Kept): string {
  const who = by === child ? "it" : by;
  const discard = `\`brood prune --discard ${by}\``;
  if (why === "live") return `${who} is still live`;
  if (why === "forked") return `the fork ${by} needs its history`;
  if (why === "proposed")
    return `its pull request was open when \`brood pr\` last looked; run that again, or ${discard}`;
  if (why === "unread") return `a report or message from or for ${who} is unread; \`brood inbox\`, or ${discard}`;
  if (detail) return `${who} may have unmerged work (${oneLine(detail)}); ${discard}`;
  return `${who} has unmerged work; \`brood merge ${by}\`, or ${discard}`;
}
