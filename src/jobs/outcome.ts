// The one answer to "where does this task stand?". Every surface only draws it.

import { oneLine } from "../failures/printable.js";
import { isOverBudget, isUncountable } from "../features/budget/index.js";
import { lastRun } from "../features/children.js";
import { optionsOf } from "../features/feature.js";
import {
  findingsIn,
  hasLandedIn,
  type Landed,
  landedCommits,
  latestVerdict,
  type StoredVerdict,
  shownVerdicts,
  verdictsOf,
  wasKeptOut,
} from "../landing/index.js";
import { askedTerms, type Entry, entryOf, isOpen, type Terms, termsOf } from "../landing/queue/entries.js";
import { type ChildRow, definedOnly, type Failure, isLive } from "../lifecycle/index.js";
import { type Flake, isLeft, reasonOf, type Task } from "../records.js";
import type { Stores } from "../store/child-table.js";
import { worktreeOf, worktreePlanOf } from "../worktrees/index.js";
import { TASK_PULLS } from "./pull-requests/tables.js";
import type { TaskRow } from "./tasks.js";

declare module "../lifecycle/store.js" {
  interface RunRow {
    /** The run ended unbegun, since the task with this digest had not landed. The `cause` is the first in that chain. */
    blockedBy?: { digest: string; cause: { key: string; child?: string } };
    /** It was blocked so, and has been cancelled since. */
    isCalledOff?: boolean;
  }
}

/** What a person does next. A command can take each of these for many tasks at once, but for those of a budget. */
export type Step = "wait" | "retry" | "raise-budget" | "change-budget" | "mend" | "merge" | "decide" | "unblock";

export interface Status extends Pick<Task, "outcome" | "reason" | "next" | "evidence"> {
  step?: Step;
  /** What the check that kept the work out printed, or the lines that the guard objects to. */
  output?: string;
  flake?: Flake;
  /** The key of the task that keeps this one from beginning. */
  waitsFor?: string;
}

const COMMANDS: Partial<Record<Step, (child: string) => string>> = {
  wait: (child) => `brood wait ${child}`,
  retry: (child) => `brood retry ${child}`,
  mend: (child) => `brood merge ${child} --resolve`,
  decide: (child) => `brood merge ${child} --resolve`,
  unblock: (child) => `brood retry ${child}`,
  merge: (child) => `brood merge ${child}`,
};

const LONGEST_REASON = 300;
const OF_FOLLOW_UP = "A follow-up has not landed.";

/** What has become of a child's work. Only a child that was given a worktree has an entry in the queue, or commits. */
export interface WorkRecords {
  entry?: Entry;
  landed: Landed[];
  verdicts: StoredVerdict[];
}

export function recordsOf(stores: Stores, child: ChildRow): WorkRecords {
  const verdicts = verdictsOf(stores, child.id);
  if (!worktreePlanOf(child) && !child.damaged) return { landed: [], verdicts };
  return { entry: entryOf(stores, child.id), landed: landedCommits(stores, child.id), verdicts };
}

/** Where a child's work stands, from its last run, its verdicts, its entry in the queue and its commits. */
export function statusOf(stores: Stores, child: ChildRow, records = recordsOf(stores, child)): Status {
  const { entry, landed = [], verdicts = [] } = (worktreePlanOf(child) && records) ?? {};
  if (entry?.dropped !== undefined) return { outcome: "dropped", reason: entry.dropped };
  const hasLanded = landed.length > 0;
  const { outcome, reason, step, output, waitsFor, next: ofOther } = progressOf(stores, child, entry);
  // What has landed stays so. A reason or a step is then about what the child was asked afterwards.
  const isEnding = step === "wait" && hasLanded && hasLandedIn(stores, child.id, child.run);
  const isSettled = hasLanded && (outcome === "unneeded" || isEnding || !worktreeOf(stores, child.id)?.stage);
  const findings = findingsIn(verdicts);
  if (isSettled) return definedOnly({ outcome: "landed", ...findings });
  const next = step ? COMMANDS[step]?.(child.id) : ofOther;
  const line = reason && oneLine(hasLanded ? `${OF_FOLLOW_UP} ${reason}` : reason).slice(0, LONGEST_REASON);
  return definedOnly({
    outcome: hasLanded ? "landed" : outcome,
    reason: line,
    next,
    step,
    output,
    waitsFor,
    ...findings,
  });
}

/** A task as users see it. */
export function viewTask(stores: Stores, job: string, { child, key }: Pick<TaskRow, "child" | "key">): Task {
  return taskInFull(stores, job, stores.life.child(child), key).task;
}

/** A task as users see it, with the rest of its status, and the terms that were last asked for its work. */
export function taskInFull(
  stores: Stores,
  job: string,
  child: ChildRow,
  key = child.id,
): { task: Task; terms?: Terms } & Pick<Status, "step" | "output" | "waitsFor"> {
  const { id } = child;
  const records = recordsOf(stores, child);
  const { entry, landed, verdicts } = records;
  const { step, output, flake: _flake, waitsFor, ...status } = statusOf(stores, child, records);
  const terms = entry?.terms ?? askedTerms(child);
  const branch = landed.at(-1)?.branch ?? terms?.branch;
  const files = [...new Set(landed.flatMap((each) => each.files))];
  const work = landed[0] && { commits: landed.map(({ commit }) => commit), files };
  const task = {
    job,
    key,
    title: child.task,
    child: id,
    after: optionsOf<{ after?: string[] }>(child).after ?? [],
    ...status,
    branch,
    ...work,
  };
  const pullRequest = landed[0] && TASK_PULLS.get(stores, id)?.url;
  const whole = definedOnly({ ...task, verdicts: shownVerdicts(verdicts), usage: child.treeUsage, pullRequest });
  return { task: whole, terms, step, output, waitsFor };
}

function progressOf(stores: Stores, child: ChildRow, entry: Entry | undefined): Status {
  const run = lastRun(stores.life, child);
  if (isLive(child.state)) {
    const hasBegun = run?.generation || stores.life.store.run(child.id, child.run - 1)?.generation;
    return { outcome: hasBegun ? "working" : "waiting", step: "wait" };
  }
  const hasWork = (worktreePlanOf(child) && worktreeOf(stores, child.id))?.stage !== undefined;
  if (isOpen(entry)) return { outcome: "working", step: "wait" };

  const { merge } = entry ?? {};
  const isOfLastRun = entry?.run === child.run;
  const ending = hasLandedIn(stores, child.id, child.run) ? undefined : run?.outcome;
  // A merge that was asked after the run ended has the last word. One that the run's own end stopped does not.
  if (merge && isLeft(merge) && isOfLastRun && (entry.address || ending?.state === "completed" || !ending)) {
    const output = "output" in merge ? merge.output : undefined;
    const gate = merge.state === "held" && merge.gate;
    if (gate === "result") return { outcome: "blocked", reason: reasonOf(merge), step: "unblock" };
    if (gate === "guard" && hasWork) return { outcome: "held", reason: reasonOf(merge), step: "decide", output };
    return { outcome: "failed", reason: reasonOf(merge), step: hasWork ? stepAfter(entry) : undefined, output };
  }
  if (run?.isCalledOff) return { outcome: "cancelled", step: "retry" };
  if (ending?.state === "failed" && run?.blockedBy) {
    const { key, child: first = "" } = run.blockedBy.cause;
    const cause = stores.life.store.child(first);
    const ofCause = cause && !lastRun(stores.life, cause)?.blockedBy ? statusOf(stores, cause) : undefined;
    const next = ofCause?.outcome === "dropped" ? COMMANDS.merge?.(first) : ofCause?.next;
    return { outcome: "blocked", reason: ending.error.message, waitsFor: key, next };
  }
  if (ending?.state === "failed") return afterFailure(stores, child.id, ending.error, hasWork);
  if (ending?.state === "cancelled") return { outcome: "cancelled", step: "retry" };
  if (merge?.state === "unchanged" && isOfLastRun) {
    const { summary = "It changed nothing." } = (run?.declared && latestVerdict(stores, child.id, "result")) ?? {};
    return { outcome: "unneeded", reason: summary };
  }
  return { outcome: "completed", step: hasWork ? stepAfter(entry) : undefined };
}

/** Work that the author could put right is never sent to the same merge again. */
function stepAfter(entry: Entry | undefined): Step {
  return entry?.fault !== undefined || entry?.merge?.state === "held" ? "mend" : "merge";
}

function afterFailure(stores: Stores, child: string, error: Failure, hasWork: boolean): Status {
  if (error.kind === "blocked") return { outcome: "blocked", reason: error.message, step: "retry" };
  if (isOverBudget(error)) return { outcome: "failed", reason: error.message, step: "raise-budget" };
  const ofBudget = isUncountable(error) ? "change-budget" : undefined;
  if (error.kind === "budget")
    return { outcome: "failed", reason: `${error.message} ${error.hint ?? ""}`, step: ofBudget };
  const objection = wasKeptOut(stores, child) ? verdictsOf(stores, child).at(-1) : undefined;
  const step = hasWork && objection && termsOf(stores, child) ? "mend" : "retry";
  // A failure's message is one line, which suits a reviewer's words but not what a command wrote.
  const { summary: reason = error.message, details: output } = objection?.gate === "check" ? objection : {};
  return { outcome: "failed", reason, step, output };
}
