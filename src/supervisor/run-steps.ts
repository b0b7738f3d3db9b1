// What the layers do at each moment of a run, and where that falls among the hooks of the features.

import { amendReport, isGivenSlashCommand } from "../features/children.js";
import { eventLog } from "../features/events/index.js";
import { type Core, type Feature, type Hooks, optionsOf } from "../features/feature.js";
import { FEATURES, LAST_FEATURES } from "../features/index.js";
import {
  dropEmptyJobs,
  noteOnReports,
  pauseOnSharedFault,
  statusOf,
  taskBriefing,
  taskOf,
  trackTask,
  waitForEarlier,
} from "../jobs/index.js";
import { attemptEnded, GATES, judgeBeforeCompletion, noteRunStarted, stopAttempt } from "../landing/index.js";
import { definedOnly } from "../lifecycle/index.js";
import { journalOf } from "./overview/journal.js";
import { worktreeSteps } from "./worktree-steps.js";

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
    runEnded(run) {
      pauseOnSharedFault(core, run);
      trackTask(core, run.child.id);
    },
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
