import type { Merge } from "../../../features/merge/index.js";
import { counted } from "../../format.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { type Link, withLink } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { print, printJson, stdout } from "../output.js";
import { label } from "../view/children.js";
import { oneLine } from "../view/text.js";

export const mergeCommand = new BroodCommand("merge", "bring in the work of children's worktrees")
  .description(
    "Commit each child's work in the checkout that its worktree was made from, and remove the worktree. " +
      "For a child whose work conflicts, nothing changes.",
  )
  .childArgument("<id...>")
  .json()
  .examples("brood merge docs tests")
  .action((ids: string[], { json }: JsonOptions) => {
    return withLink(async (link: Link) => {
      const merges = await link.ask("merge", { ids });
      for (const merged of merges) {
        if (isLeft(merged)) process.exitCode = EXIT_CODES.failed;
        if (json) await printJson([merged]);
        else if (!isLeft(merged)) await print(linesOf(merged).join("\n"));
      }
      if (!json) await print(conclusion(merges));
    });
  });

function isLeft({ state }: Merge): boolean {
  return state !== "merged" && state !== "unchanged";
}

/** What needs attention comes last, where it is seen after hundreds of lines. */
function conclusion(merges: Merge[]): string {
  const left = merges.filter(isLeft);
  const count = (state: Merge["state"]): number => merges.filter((each) => each.state === state).length;
  const summary = [
    `Merged ${count("merged")} of ${merges.length}`,
    count("unchanged") > 0 && `${count("unchanged")} had nothing to merge`,
    left.length > 0 && `${left.length} left unmerged, with nothing changed`,
  ];
  const advice = {
    commits: 'To settle a conflict: brood send ID "Commit, merge BRANCH and resolve the conflicts", then merge again.',
    uncommitted: "Commit or stash your own changes to those files, then merge again.",
  };
  return [
    ...left.flatMap(linesOf),
    ...(merges.length > 1 ? [`${summary.filter(Boolean).join("; ")}.`] : []),
    ...new Set(left.flatMap((each) => (each.state === "conflict" ? [stdout.colors.dim(advice[each.with])] : []))),
  ].join("\n");
}

function linesOf(merged: Merge): string[] {
  const { green, dim, red, yellow } = stdout.colors;
  const color = { merged: green, unchanged: dim, conflict: red, refused: red, failed: red, skipped: yellow }[
    merged.state
  ];
  const below = [
    ...(merged.state === "conflict" ? merged.files.map(oneLine) : []),
    ...(merged.warnings ?? []).map((warning: string) => `${yellow("warning:")} ${oneLine(warning)}`),
  ];
  return [
    `${color(merged.state.padEnd(10))}${label({ id: merged.child, name: merged.name })}: ${detailOf(merged)}`,
    ...below.map((line: string) => " ".repeat(12) + line),
  ];
}

function detailOf(merged: Merge): string {
  const on = (preposition: string): string => (merged.branch ? ` ${preposition} ${oneLine(merged.branch)}` : "");
  if (merged.state === "merged") {
    return `${counted(merged.files.length, "file")}, as ${merged.commit.slice(0, 8)}${on("on")}`;
  }
  if (merged.state === "unchanged") return `nothing to merge${on("into")}`;
  if ("reason" in merged) return `not merged${on("into")}: ${oneLine(merged.reason)}`;
  const against = merged.with === "commits" ? "conflicts with later commits" : "would overwrite your uncommitted work";
  return `${against}${on("on")}, in`;
}
