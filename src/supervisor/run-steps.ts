// What the layers do at each moment of a run, and where that falls among the hooks of the features.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { amendReport, isGivenSlashCommand } from "../features/children.js";
import { eventLog } from "../features/events/index.js";
import { type Core, type Feature, type Hooks, optionsOf } from "../features/feature.js";
import { FEATURES, LAST_FEATURES } from "../features/index.js";
import { runCommand } from "../features/run-command.js";
import {
  dropEmptyJobs,
  noteOnReports,
  statusOf,
  taskBriefing,
  taskOf,
  trackTask,
  waitForEarlier,
} from "../jobs/index.js";
import { attemptEnded, GATES, judgeBeforeCompletion, noteRunStarted, stopAttempt } from "../landing/index.js";
import { definedOnly, fail, type Run, RunFailure } from "../lifecycle/index.js";
import {
  briefing,
  enterWorktree,
  originalOf,
  type Worktree,
  worktreeAround,
  worktreeOf,
  worktreePlanOf,
} from "../worktrees/index.js";
import { resultsFolder } from "../worktrees/removal.js";
import { journalOf } from "./overview/journal.js";

/** Of a failed setup's output, this much fits in a failure's message. */
const SHOWN_OUTPUT = 1200;

/** Every hook, in the order in which they are called. */
export async function openHooks(core: Core): Promise<Hooks[]> {
  const open = async (features: readonly Feature[]): Promise<Hooks[]> => {
    const hooks: Hooks[] = [];
    for (const feature of features) hooks.push((await feature.hooks?.(core)) ?? {});
    return hooks;
  };
  const [first, gates, last] = [await open(FEATURES), await open(GATES), await open(LAST_FEATURES)];
  return [...first, worktreeSteps(core), ...gates, landingSteps(core), ...last, jobSteps(core)];
}

function worktreeSteps(core: Core): Hooks {
  return {
    beforeSession: (run) => enterWorktree(core, run, (worktree) => setUp(core, run, worktree)),
    configureSession({ child }, terms) {
      terms.worktree = worktreeOf(core, child.id);
      const around = worktreeAround(core, child.spec.cwd);
      // A worker has paths of its own.
      if (!around || child.spec.remote || isGivenSlashCommand(child)) return;
      terms.instructions.push(briefing(around, originalOf(core, around.path)));
    },
    pruned(children) {
      for (const child of children) rmSync(resultsFolder(core.home, child), { recursive: true, force: true });
    },
    describe(child) {
      const own = worktreePlanOf(child) && worktreeOf(core, child.id);
      return own?.stage === "ready" ? { worktree: { path: own.path, branch: own.branch } } : undefined;
    },
  };
}

function landingSteps(core: Core): Hooks {
  return {
    runStarted: (run, takenUp) => noteRunStarted(core, run, takenUp),
    beforeSlot: (run) => attemptEnded(core, run.child.id, run.scope.signal),
    beforeCompletion: (run) => judgeBeforeCompletion(core, run),
    runEnded(run) {
      const child = core.life.child(run.child.id);
      const { outcome, next, evidence, flake } = statusOf(core, child);
      amendReport(core.life, run.row, { outcome, next, evidence, flake, row: taskOf(core, child)?.row ?? undefined });
      if (run.row.number > 1 && run.row.extras?.merge) noteOnReports(core, child.id);
    },
    pruned(children) {
      for (const child of children) stopAttempt(core, child, "it was pruned before its work landed");
    },
  };
}

/** These come last, so that a job's end is told of after that of its last child. */
function jobSteps(core: Core): Hooks {
  eventLog(core.life).listen((event) => {
    if (event.child) journalOf(core).touch([event.child]);
    if (event.type !== "merge") return;
    noteOnReports(core, event.merge.child);
    trackTask(core, event.merge.child);
  });
  return {
    runStarted: ({ child }) => trackTask(core, child.id),
    beforeSlot: (run) => waitForEarlier(core, run),
    configureSession({ child }, { instructions }) {
      if (!isGivenSlashCommand(child)) instructions.push(...taskBriefing(core, child));
    },
    turnStarted(run) {
      if (run.row.workingSince !== undefined) return;
      run.save({ workingSince: core.life.clock.now() });
      trackTask(core, run.child.id);
    },
    runEnded: ({ child }) => trackTask(core, child.id),
    describe(child) {
      const task = taskOf(core, child);
      const { job } = optionsOf<{ job?: string }>(child);
      return task && job !== undefined ? definedOnly({ job, key: task.key, row: task.row ?? undefined }) : undefined;
    },
    pruned(children) {
      core.database.write("DELETE FROM follow_up_keys WHERE child NOT IN (SELECT id FROM children)");
      dropEmptyJobs(core);
      journalOf(core).touch(children);
    },
  };
}

async function setUp(core: Core, run: Run, { path, folder }: Worktree): Promise<void> {
  const { env = process.env, scope } = run;
  const script = core.settings(resolve(path, folder), env).worktree.setup;
  // A remote child's worktree here only receives its changes, unless a check is to run in it.
  const child = core.life.child(run.child.id);
  if (!script || (child.spec.remote && !optionsOf<{ check?: string }>(child).check)) return;
  const { fault, output } = await runCommand(core, { child: child.id, env, scope, run }, { script, cwd: path });
  const hint = "Correct worktree.setup in the settings, then send a follow-up.";
  if (fault) throw new RunFailure(fail("launch", `worktree.setup ${fault}. ${output.slice(-SHOWN_OUTPUT)}`, hint));
}
