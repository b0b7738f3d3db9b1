import type { Merge } from "../../../lifecycle/records.js";
import { stdout } from "../output.js";
import { isLeft, leftLines, mergeAdvice, whereLanded } from "../view/merges.js";
import { shellWord } from "../view/text.js";

export interface MergeTerms {
  job?: string;
  check?: string;
  resolve?: boolean;
  into?: string;
  dryRun?: boolean;
  message?: string;
}

const BY_HAND =
  'To settle a conflict: brood send ID "Commit, merge BRANCH and resolve the conflicts", then merge again.';

/** What needs attention comes last, where it is seen after hundreds of lines. */
export function conclusion(merges: Merge[], terms: MergeTerms): string[] {
  const { dim, cyan } = stdout.colors;
  const { job, dryRun } = terms;
  const left = merges.filter(isLeft);
  const count = (state: Merge["state"]): number => merges.filter((each: Merge) => each.state === state).length;
  const isPlain = Object.keys(terms).length === 0;
  const tally = [
    `${dryRun ? "Would merge" : "Merged"} ${count("merged")} of ${merges.length}${isPlain ? "" : whereLanded(merges)}`,
    count("unchanged") > 0 && `${count("unchanged")} had nothing to merge`,
    left.length > 0 && `${left.length} left unmerged${dryRun ? "" : ", with nothing changed"}`,
    dryRun && "this was a dry run",
  ];
  const again = dryRun ? merges : left;
  const command = commandFor(
    again.map(({ child }: Merge) => child),
    { ...terms, resolve: false },
  );
  const conflicts = left.some((each: Merge) => each.state === "conflict" && each.with === "commits");
  const unfinished = ["To go on with those that did not complete:", `  ${cyan(`brood retry --job ${job}`)}`];
  return [
    ...leftLines(left, stdout),
    ...(merges.length === 1 && isPlain ? [] : [`${tally.filter(Boolean).join("; ")}.`]),
    ...(isPlain && conflicts ? [dim(BY_HAND)] : []),
    ...mergeAdvice(left, command, stdout),
    ...(count("skipped") > 0 ? unfinished : []),
  ];
}

/** The command that merges on these terms, never as a dry run. Without them, work would land unchecked or elsewhere. */
export function commandFor(ids: string[], { job, check, into, message, resolve }: MergeTerms): string {
  const flags = Object.entries({ job, check, into, message }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, value],
  );
  const words = [...(job === undefined ? ids : []), ...flags, ...(resolve ? ["--resolve"] : [])];
  return `brood merge ${words.map(shellWord).join(" ")}`;
}
