// Law 8. Only what was judged lands.

import { lastRun } from "../features/children.js";
import { defuse } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { type Change, changeIn, requireWorktree, rewriteChange, worktreeOf } from "../worktrees/index.js";
import type { Attempt, Finding, Gate, Objection, Schedule } from "./gate.js";
import { checkGate } from "./gates/check.js";
import { gitScriptsGate } from "./gates/git-scripts.js";
import { guardGate } from "./gates/guard/index.js";
import { hooksGate } from "./gates/hooks/index.js";
import { isToLand, mergeGate } from "./gates/merge.js";
import { declarationOf, resultGate, WAY_OUT } from "./gates/result.js";
import { reviewGate } from "./gates/review/index.js";
import { schemaGate } from "./gates/schema.js";
import { workersGate } from "./gates/workers.js";
import { landedCommits } from "./queue/commits.js";
import { queuedChange } from "./queue/entries.js";
import { withoutKnownSecrets } from "./secrets.js";
import type { NewVerdict, StoredVerdict } from "./verdicts.js";
import * as verdicts from "./verdicts.js";

type Failed = NewVerdict & Objection;
type Overruling = { state: "overruled"; summary: string; details?: string; rewritten?: undefined };

const FORCED: Overruling = { state: "overruled", summary: "A person merged the work with --force." };

export const MOVED_ON = "its change, its branch or its check has moved on since it was shown";

/** The cheapest comes first. The last is the branch's own check, and to pass that is to land. */
export const GATES = [
  schemaGate,
  workersGate,
  resultGate,
  gitScriptsGate,
  guardGate,
  hooksGate,
  checkGate,
  reviewGate,
  mergeGate,
] as const;

/** The side of an attempt that depends on who began it: the author's run, or a request to merge. */
export interface Author {
  /** Whether an objection may be handed to the author at all. */
  mayMend: boolean;
  /** A person has overruled the child's own gates. */
  isForced?: boolean;
  /** The request is for this tree, and for no other. */
  seen?: string;
  /** Whether the author has more to do first, so that the work goes no further for now. */
  isBusy(): boolean;
  schedule: Schedule;
  /** Gives the author its next turn. */
  ask(prompt: string, gate: Gate, objection: Objection): void | Promise<void>;
  /** A gate still objects, and the author will not be asked. */
  keepOut(gate: Gate, objection: Objection): void;
}

/**
 * Takes the child's change once, and puts it to each gate in turn. The first objection becomes the author's next turn,
 * after which the new change starts from the top. Resolves with whether nothing is left to do for this change.
 */
export async function runPipeline(attempt: Attempt, author: Author): Promise<boolean> {
  const { core, child, env, scope } = attempt;
  // A change that was in the queue when the supervisor died has passed every other gate.
  const queued = queuedChange(core, child);
  const change = queued ?? (await changeToJudge(attempt));
  if (!queued && author.seen !== undefined && author.seen !== change?.tree) throw new Error(MOVED_ON);
  const allTerms = (): string => JSON.stringify(gatesOf(attempt).map((gate) => gate.termsOf(attempt)));
  const terms = allTerms();

  const gates = queued ? [mergeGate] : gatesFor(attempt, change);
  for (const gate of gates) {
    if (!queued && (scope.signal.aborted || author.isBusy())) return false;
    // The task may have been given again meanwhile, with another gate.
    if (!queued && gate === gates.at(-1) && allTerms() !== terms) return runPipeline(attempt, author);
    const finding = await findingOf(attempt, author, gate, change);
    if (finding?.state === "held") break;
    if (!finding) continue;
    const about = { gate: gate.name, terms: gate.termsOf(attempt) ?? "", tree: treeOf(attempt, change) };
    const verdict = { ...about, run: core.life.child(child).run };
    if (finding.state === "failed") return object(attempt, author, gate, { ...verdict, ...finding });
    const { rewritten, ...found } = finding;
    verdicts.saveVerdict(core, child, { ...verdict, ...found, tree: rewritten ?? verdict.tree });
    if (!rewritten || !change) continue;
    await rewriteChange(core, requireWorktree(core, child), change, rewritten, env);
    return runPipeline(attempt, { ...author, seen: undefined });
  }
  return true;
}

/** What a gate finds. Nothing, if the change has its pass already or the gate does not apply. */
async function findingOf(
  attempt: Attempt,
  author: Author,
  gate: Gate,
  change: Change | undefined,
): Promise<Finding | Overruling | undefined> {
  // The last gate is never overruled, and no verdict of its own stands in for a landing.
  if (gate === mergeGate) return gate.judge(attempt, change, author.schedule);
  const hasObjected = verdicts.latestVerdict(attempt.core, attempt.child, gate.name)?.state === "failed";
  if (gate.termsOf(attempt) === undefined)
    return hasObjected ? { state: "overruled", summary: "The task was given again without this gate." } : undefined;

  const stored = standingVerdict(attempt, gate, change);
  const objection = objectionIn(stored);
  if (stored && !objection && (!gate.isAlwaysRun || !attempt.run)) return undefined;
  // What its own author has given up on is no work to overrule a gate for.
  const isForced = author.isForced && gate !== resultGate;
  // The gates that are there by default still judge forced work, so that only a real objection is overruled.
  if (isForced && (objection || !gate.isForLanding)) return { ...FORCED, details: objection?.summary };
  // An objection stands until the author has had a turn to answer it, so asking again does not wear a gate down.
  if (objection && (!attempt.run || (gate.isCostly && stored?.run === attempt.run.row.number))) return objection;

  const { run } = attempt;
  const schedule: Schedule = (work) =>
    author.schedule(() => run?.during({ on: "gate", gate: gate.name }, work) ?? work());
  const finding = await gate.judge(attempt, change, schedule);
  if (!finding) return hasObjected ? { state: "passed" } : undefined;
  if (finding.state === "held" || !(finding.summary ?? finding.details)) return finding;
  const cleared = await withoutKnownSecrets(attempt, finding);
  const isOverruled = isForced && cleared.state === "failed" && !cleared.mustBeSeen;
  return isOverruled ? { ...FORCED, details: cleared.summary } : cleared;
}

/** The gate's latest verdict, if that is of this change on these terms, and no later prompt has voided a pass. */
export function standingVerdict(attempt: Attempt, gate: Gate, change: Change | undefined): StoredVerdict | undefined {
  const { core, child } = attempt;
  const verdict = verdicts.latestVerdict(core, child, gate.name);
  if (verdict?.tree !== treeOf(attempt, change) || verdict.terms !== gate.termsOf(attempt)) return undefined;
  return verdict.state !== "failed" && verdicts.isAskedSince(core, child, verdict) ? undefined : verdict;
}

/** Whether the child's last run failed because a gate still objected to its work. */
export function wasKeptOut(stores: Stores, child: string): boolean {
  const { outcome, number } = lastRun(stores.life, stores.life.child(child)) ?? {};
  const last = verdicts.verdictsOf(stores, child).at(-1);
  const gate = GATES.find(({ name }) => name === last?.gate);
  const hasObjected = last?.state === "failed" && last.run === number;
  return hasObjected && outcome?.state === "failed" && outcome.error.kind === gate?.failure;
}

export function objectionIn(verdict: StoredVerdict | undefined): Objection | undefined {
  const { state, summary = "", details = "" } = verdict ?? {};
  return state === "failed" ? { state, summary, details } : undefined;
}

/** Stores an objection, and hands it to the author if the gate has a try left. Only objections use up tries. */
async function object(attempt: Attempt, author: Author, gate: Gate, objection: Failed): Promise<boolean> {
  const { core, child, scope, run } = attempt;
  const hasTry =
    !run ||
    objection.isFree ||
    verdicts.objectionsInARow(core, child, gate.name, objection.run) + 1 < gate.tries(attempt);
  const order = author.mayMend && hasTry && !scope.signal.aborted ? await gate.order(attempt, objection) : undefined;
  if (order === undefined || scope.signal.aborted) {
    verdicts.saveVerdict(core, child, objection);
    author.keepOut(gate, objection);
    return true;
  }
  // An objection that begins a run is the first of that run.
  verdicts.saveVerdict(core, child, { ...objection, run: run ? objection.run : objection.run + 1 });
  const prompt = [objection.summary, defuse(objection.details), order, isToLand(attempt) && WAY_OUT]
    .filter(Boolean)
    .join("\n\n");
  await author.ask(prompt, gate, objection);
  return false;
}

async function changeToJudge({ core, child, env }: Attempt): Promise<Change | undefined> {
  const worktree = worktreeOf(core, child);
  return worktree && changeIn(core, worktree, env);
}

/** With no change, there is little to judge for a request to merge, or in a landed child's answer to a question. */
function gatesFor(attempt: Attempt, change: Change | undefined): readonly Gate[] {
  const { core, child, run } = attempt;
  if (declarationOf(attempt)?.outcome === "blocked") return [resultGate];
  const isNew = change || (run && landedCommits(core, child).length === 0);
  return gatesOf(attempt).filter(({ isAlwaysRun }) => isNew || isAlwaysRun);
}

/** The gates that this attempt could meet. */
export function gatesOf(attempt: Attempt): readonly Gate[] {
  return isToLand(attempt) ? GATES : GATES.filter(({ isForLanding }) => !isForLanding);
}

function treeOf({ core: { life }, child }: Attempt, change: Change | undefined): string {
  const run = lastRun(life, life.child(child));
  return change?.tree ?? `${run?.number}.${run?.generation}`;
}
