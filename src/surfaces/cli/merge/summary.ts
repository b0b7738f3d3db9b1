import type { OpenTask } from "../../../jobs/index.js";
import { isLeft, type Merge } from "../../../records.js";
import { stdout } from "../output.js";
import { countOutcomes, tally } from "../view/jobs.js";
import { leftLines, whereLanded } from "../view/merges.js";
import { shellWord } from "../view/text.js";

export interface MergeTerms {
  job?: string;
  check?: string;
  resolve?: boolean;
  force?: boolean;
  into?: string;
  dryRun?: boolean;
  message?: string;
}

/** What needs attention comes last, where it is seen after hundreds of lines. `tasks` is where each child stands now. */
export function conclusion(merges: Merge[], tasks: OpenTask[], ids: string[], terms: MergeTerms): string[] {
  const { dim, cyan } = stdout.colors;
  const left = merges.filter(isLeft);
  const landed = merges.filter(({ state }: Merge) => state === "merged").length;
  const outcomes = `${landed} of ${merges.length}${whereLanded(merges)}`;
  const isUncommitted = left.some((merge: Merge) => merge.state === "conflict" && merge.with === "uncommitted");
  const held = left.flatMap(({ state, child }: Merge) => (state === "held" ? child : []));
  const steps = terms.dryRun ? [commandFor(ids, terms)] : nextCommands(tasks);
  return [
    ...leftLines(left, stdout),
    terms.dryRun
      ? `Would merge ${outcomes}; this was a dry run.`
      : `Merged ${outcomes}. In all: ${tally(countOutcomes(tasks), stdout)}.`,
    ...(isUncommitted ? [dim("Commit or stash your own changes to those files first.")] : []),
    ...(steps.length > 0 ? ["Next:", ...steps.map((command: string) => `  ${cyan(command)}`)] : []),
    ...(held.length > 0
      ? [dim("If a gate is wrong about the work, --force overrules it, and the commit says so.")]
      : []),
  ];
}

/** The command that merges on these terms, never as a dry run. */
export function commandFor(ids: string[], { job, check, into, message, resolve, force }: MergeTerms): string {
  const flags = Object.entries({ job, check, into, message }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, value],
  );
  const switches = Object.entries({ resolve, force }).flatMap(([flag, isOn]) => (isOn ? `--${flag}` : []));
  return `brood merge ${[...(job === undefined ? ids : []), ...flags, ...switches].map(shellWord).join(" ")}`;
}

/** The tasks' next steps. Those that differ only in the child are one command. */
function nextCommands(tasks: OpenTask[]): string[] {
  const children = new Map<string, string[]>();
  for (const { child, next } of tasks) {
    const form = next?.replace(child, "ID");
    if (form && !children.get(form)?.push(child)) children.set(form, [child]);
  }
  return [...children].map(([form, ids]) => form.replace("ID", ids.join(" ")));
}
