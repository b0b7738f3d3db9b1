import { oneLine, printable } from "../../../failures/printable.js";
import { someOf } from "../../../failures/some-of.js";
import { counted } from "../../../format.js";
import type { Merge } from "../../../records.js";
import type { Display } from "../output.js";
import { labelOf } from "./children.js";
import { indent, warningOf } from "./text.js";

const MOST_LISTED = 6;
const MARGIN = " ".repeat(12);

/** A verdict, above its files, output and warnings. `who` stands for the child. */
export function mergeLines(merge: Merge, display: Display, who = labelOf(merge)): string[] {
  const { green, dim, red, yellow } = display.colors;
  const colors: Partial<Record<Merge["state"], typeof red>> = { merged: green, unchanged: dim, skipped: yellow };
  const color = colors[merge.state] ?? red;
  const warnings = (merge.warnings ?? []).map((warning) => warningOf(warning, display));
  const below = [...evidenceOf(merge), ...warnings].map((text) => indent(text, MARGIN));
  return [`${color(merge.state.padEnd(10))}${who}: ${detailOf(merge)}`, ...below];
}

/** Why each did not land. Those that a red branch kept out share one entry. */
export function leftLines(left: Merge[], display: Display): string[] {
  const ofRed = left.filter(isOfRedBranch);
  return left.flatMap((merge) => {
    const alike = isOfRedBranch(merge) ? ofRed.filter(({ branch }) => branch === merge.branch) : [merge];
    return merge === alike[0] ? mergeLines(merge, display, someOf(alike.map(labelOf), MOST_LISTED)) : [];
  });
}

/** " on night", for all that landed. */
export function whereLanded(merges: Merge[]): string {
  const branches = merges.flatMap(({ state, branch }) => (state === "merged" && branch ? oneLine(branch) : []));
  return branches.length > 0 ? ` on ${someOf([...new Set(branches)], MOST_LISTED)}` : "";
}

/** Whether it was refused because the branch fails the check by itself. */
export function isOfRedBranch(merge: Merge): boolean {
  return merge.state === "refused" && merge.output !== undefined;
}

export function detailOf(merge: Merge): string {
  const on = (preposition: string): string => (merge.branch ? ` ${preposition} ${oneLine(merge.branch)}` : "");
  if (merge.state === "merged") {
    const as = merge.dryRun ? "would land" : `as ${merge.commit.slice(0, 8)}`;
    return `${counted(merge.files.length, "file")}, ${as}${on("on")}`;
  }
  if (merge.state === "unchanged") return `nothing to merge${on("into")}`;
  if ("reason" in merge) return `not merged${on("into")}: ${oneLine(merge.reason)}`;
  const against = merge.with === "commits" ? "conflicts with later commits" : "would overwrite your uncommitted work";
  return `${against}${on("on")}, in`;
}

/** The files that conflict, or what the check wrote. It must be indented, so that it cannot pass for a line of ours. */
export function evidenceOf(merge: Merge): string[] {
  if (merge.state === "conflict") return merge.files.map(oneLine);
  const output = "output" in merge ? printable(merge.output ?? "").trimEnd() : "";
  return output ? [output] : [];
}
