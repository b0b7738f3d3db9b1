// The attempt with which a run ends, so that its one report tells of its verdicts and of its merge.

import { fail } from "../failures/index.js";
import type { Core } from "../features/feature.js";
import { boundsOf } from "../features/sandbox/index.js";
import { abortable, addressOf, decide, type LastStep, promptAgain, type Run, record } from "../lifecycle/index.js";
import { leaveAtEnd, updateWorktree, type Worktree, worktreeOf } from "../worktrees/index.js";
import { attemptEnded, carryOut, STOP_LIMIT, stopAttempt } from "./attempts.js";
import type { Attempt } from "./gate.js";
import { isToLand, mergeGate } from "./gates/merge.js";
import { closeEntry, heldBy, holdBack } from "./merge-record.js";
import { type Author, gatesOf, runPipeline } from "./pipeline.js";
import { entryOf, isOpen, updateEntry } from "./queue/entries.js";
import { keepFirstAnswer } from "./queue/message.js";
import { reclaimBranch, watchUntilEnd } from "./queue/reclaim.js";

declare module "../lifecycle/store.js" {
  interface RunRow {
    /** The generation whose result has been through the gates. */
    judged?: number;
  }
}

/** Of an objection's evidence, this much fits in a failure's message. */
const SHOWN_DETAILS = 1500;

/** What has to come before the run may complete, if anything. */
export function judgeBeforeCompletion(core: Core, run: Run): LastStep | undefined {
  const { child, row, scope } = run;
  const earlier = attemptEnded(core, child.id, scope.signal);
  if (earlier || row.judged === row.generation) return earlier;
  const attempt = { core, child: child.id, env: run.env ?? process.env, scope, run };
  return gatesOf(attempt).some((gate) => gate.termsOf(attempt) !== undefined) ? () => judge(core, run) : undefined;
}

/** A run that was waiting for the queue when the supervisor died waits on. A new run takes its work out of the queue. */
export function noteRunStarted(core: Core, run: Run, takenUp: boolean): void {
  const { id } = run.child;
  const worktree = worktreeOf(core, id);
  if (!worktree) return;
  if (worktree.stage) run.report({ worktree: { path: worktree.path, branch: worktree.branch } });
  if (worktree.isSetAside && !takenUp) updateWorktree(core, id, { isSetAside: undefined });
  if (takenUp) takeUp(core, run, worktree);
  else stopAttempt(core, id, "it went back to work before that landed; merge it again afterwards");
}

function takeUp(core: Core, run: Run, worktree: Worktree): void {
  const { id } = run.child;
  const entry = entryOf(core, id);
  // A run that is taken up may open no session, which is where it would otherwise enter its worktree.
  if (worktree.disposable || worktree.stage) leaveAtEnd(core, run, worktree);
  if (worktree.stage && (run.row.outcome || run.row.generation > 0) && isToLand({ core, child: id, run }))
    watchUntilEnd(core, run);
  if (entry?.state === "queued" || entry?.state === "answered") void Promise.allSettled([judge(core, run)]);
  else if (isOpen(entry)) updateEntry(core, id, { state: "closed" });
}

function judge(core: Core, run: Run): Promise<void> {
  const { id } = run.child;
  const attempt: Attempt = { core, child: id, env: run.env ?? process.env, scope: run.scope.nest(), run };
  if (run.row.outcome) attempt.scope.abort();
  const done = carryOut(attempt, async () => {
    try {
      // What a sandbox takes back as it closes is no work, and what a mend brings in is not for it to take back.
      if (boundsOf(core.life.child(id)) && worktreeOf(core, id)) await run.sessionScope?.release();
      if (isToLand(attempt)) await reclaimBranch(core, run);
      if (await runPipeline(attempt, authorOf(attempt, run))) run.save({ judged: run.row.generation });
    } finally {
      closeEntry(core, id);
    }
  });
  run.scope.defer(() => Promise.allSettled([done]), STOP_LIMIT);
  return abortable(done, run.scope.signal);
}

function authorOf(attempt: Attempt, run: Run): Author {
  const { life } = attempt.core;
  return {
    mayMend: true,
    isBusy: () => life.store.inbox(addressOf(run.child.id)).length > 0,
    // The run holds a slot, so there is capacity.
    schedule: (gate) => gate(),
    ask(prompt) {
      keepFirstAnswer(life, run, run.row, isToLand(attempt));
      promptAgain(life, run, prompt);
    },
    keepOut(gate, objection) {
      // The queue has given its own answer.
      if (gate === mergeGate) return;
      const { summary, details } = objection;
      record(life, run, { kind: "notice", text: `${summary}\n${details}` });
      if (!gate.failure) return holdBack(attempt.core, run.child.id, heldBy(gate, objection));
      decide(life, run, { state: "failed", error: fail(gate.failure, `${summary} ${details.slice(-SHOWN_DETAILS)}`) });
    },
  };
}
