import { shellWord } from "../../../failures/printable.js";
import type { OpenTask } from "../../../jobs/index.js";
import { abortable } from "../../../lifecycle/clock.js";
import { isLeft, type Merge } from "../../../records.js";
import type { Requests } from "../../../supervisor/api.js";
import type { MergeOptions as LibraryOptions } from "../../library/handle.js";
import { StepSummary } from "../ci/step-summary.js";
import type { JsonOptions } from "../command.js";
import type { Link } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { Interrupts } from "../interrupts.js";
import { isWatched } from "../live/foreground.js";
import { chosenChildren } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { countOutcomes, flakeLines, tally } from "../view/jobs.js";
import { leftLines, mergeLines, whereLanded } from "../view/merges.js";
import { MergeProgress, verdicts } from "./progress.js";

type MergeTerms = LibraryOptions & { job?: string };

export type MergeOptions = JsonOptions<MergeTerms>;

/** Puts the children's work in the queue, stays with it until each has its verdict, and prints those. */
export async function mergeAndWait(link: Link, ids: string[], { json, ...terms }: MergeOptions): Promise<void> {
  const children = (await chosenChildren(link, ids, terms)).map(({ id }) => id);
  const { after } = await link.ask("events", {});
  const leaving = new AbortController();
  const interrupts = new Interrupts();
  interrupts.onFirst(() => leaving.abort());
  const watched = !json && isWatched();
  const progress = new MergeProgress(link, new Set(children), { after, watched, resolve: terms.resolve });
  // By id, since a name may come to mean another child before a new daemon is asked.
  const request = { ...terms, ids: terms.job === undefined ? children : [] };
  const [asked] = await Promise.allSettled([abortable(verdictsOn(link, request, after), leaving.signal)]);
  await progress.stop();
  interrupts.release();
  if (asked.status === "rejected") {
    if (!leaving.signal.aborted) throw asked.reason;
    process.exitCode = EXIT_CODES.cancelled;
    if (terms.dryRun) return tell("Stopped waiting. The dry run changes nothing.");
    return tell(`Stopped waiting; the queue goes on. To wait for it again:\n  ${commandFor(ids, terms)}`);
  }

  const merges = asked.value;
  const summary = new StepSummary();
  for (const merge of merges) summary.addMerge(merge);
  await summary.write();

  // A child may have been pruned meanwhile.
  const tasks = await link.ask("taskStatus", { ids: children }).catch(() => []);
  const hasFailed = !terms.dryRun && tasks.some(({ outcome }) => ["failed", "held", "blocked"].includes(outcome));
  if (hasFailed || merges.some(isLeft)) process.exitCode = EXIT_CODES.failed;
  if (json) return printJson(merges);
  const landed = merges.filter((merge) => !isLeft(merge) && !(process.stdout.isTTY && progress.hasShown(merge)));
  const lines = landed.flatMap((merge) => mergeLines(merge, stdout));
  await print([...lines, ...conclusion(merges, tasks, ids, terms)].join("\n"));
}

/** A new daemon finds nothing to merge where the one that died had landed it. The events since `after` tell those apart. */
async function verdictsOn(link: Link, request: Requests["merge"], after: number): Promise<Merge[]> {
  const merges = await link.ask("merge", request);
  if (request.dryRun || !merges.some(({ state }) => state === "unchanged")) return merges;
  const landed = new Map<string, Merge>();
  for await (const merge of verdicts(link, { after })) if (merge.state === "merged") landed.set(merge.child, merge);
  return merges.map((merge) => (merge.state === "unchanged" && landed.get(merge.child)) || merge);
}

/** What needs attention comes last, where it is seen after hundreds of lines. `tasks` is where each child stands now. */
function conclusion(merges: Merge[], tasks: OpenTask[], ids: string[], terms: MergeTerms): string[] {
  const { dim, cyan } = stdout.colors;
  const left = merges.filter(isLeft);
  const landed = merges.filter(({ state }) => state === "merged").length;
  const outcomes = `${landed} of ${merges.length}${whereLanded(merges)}`;
  const isUncommitted = left.some((merge) => merge.state === "conflict" && merge.with === "uncommitted");
  const isHeld = left.some((merge) => merge.state === "held" && merge.gate !== "result");
  const resolve = terms.resolve || left.some(({ state }) => ["conflict", "failed", "held"].includes(state));
  const steps = terms.dryRun ? [commandFor(ids, { ...terms, resolve })] : nextCommands(tasks);
  const flakes = tasks.flatMap(({ flake }) => flake ?? []);
  const inAll = tally(countOutcomes(tasks), stdout);
  return [
    ...leftLines(left, stdout),
    ...flakeLines(flakes, stdout),
    terms.dryRun ? `Would merge ${outcomes}; this was a dry run.` : `Merged ${outcomes}. In all: ${inAll}.`,
    ...(isUncommitted ? [dim("Commit or stash your own changes to those files first.")] : []),
    ...(steps.length > 0 ? ["Next:", ...steps.map((command) => `  ${cyan(command)}`)] : []),
    ...(isHeld ? [dim("If a gate is wrong about the work, --force overrules it, and the commit says so.")] : []),
  ];
}

/** The command that merges on these terms, never as a dry run. */
function commandFor(ids: string[], { job, check, into, message, resolve, force, verify }: MergeTerms): string {
  const given = Object.entries({ job, check, into, message });
  const flags = given.flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, value]));
  const switches = Object.entries({ resolve, force, "no-verify": verify === false }).flatMap(([flag, isOn]) =>
    isOn ? `--${flag}` : [],
  );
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
