// What worktrees do at each moment of a run.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { isGivenSlashCommand, isUnattended } from "../features/children.js";
import { type Core, type Hooks, optionsOf } from "../features/feature.js";
import { runCommand } from "../features/run-command.js";
import type { RepairOptions } from "../landing/index.js";
import { fail, type Run, RunFailure } from "../lifecycle/index.js";
import {
  briefing,
  enterWorktree,
  originalOf,
  prepareWorktree,
  resultsFolder,
  type SetupOf,
  WORKTREES,
  worktreeAround,
  worktreeOf,
  worktreePlanOf,
} from "../worktrees/index.js";

/** Of a failed setup's output, this much fits in a failure's message. */
const SHOWN_OUTPUT = 1200;
/** Of the runs of one job that wait for a slot, at most this many have a worktree. */
const MOST_AHEAD = 4;

export function worktreeSteps(core: Core): Hooks {
  const { life } = core;
  /** The runs whose worktrees may be made ahead, by their slots. */
  const waiting = new WeakMap<object, Run>();
  return {
    runStarted(run) {
      const child = life.child(run.child.id);
      if (isUnattended(child) && child.spec.group && !child.spec.remote) waiting.set(run.slot, run);
    },
    beforeSession: (run) => enterWorktree(core, run, setupFor(core, run)),
    /** Any earlier, the next worktrees would slow the start of this agent. */
    turnStarted(run) {
      const { tree, limit, share = limit } = run.slot;
      if (!waiting.has(run.slot)) return;
      for (const next of life.slots
        .nextInLine(tree, Math.min(share, MOST_AHEAD))
        .flatMap((slot) => waiting.get(slot) ?? []))
        prepareWorktree(core, next, setupFor(core, next));
    },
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
      const own = worktreePlanOf(child) && WORKTREES.get(core, child.id) && worktreeOf(core, child.id);
      return own?.stage === "ready" ? { worktree: { path: own.path, branch: own.branch } } : undefined;
    },
  };
}

function setupFor(core: Core, run: Run): SetupOf {
  return ({ path, folder }) => {
    const { env = process.env, scope } = run;
    const script = core.settings(resolve(path, folder), env).worktree.setup;
    const child = core.life.child(run.child.id);
    const { check, repairs } = optionsOf<{ check?: string } & RepairOptions>(child);
    // A remote child's worktree here only receives its changes, unless a check is to run in it.
    if (!script || (child.spec.remote && !check)) return undefined;

    const setUp = async (): Promise<void> => {
      const { fault, output } = await runCommand(core, { child: child.id, env, scope, run }, { script, cwd: path });
      if (!fault || repairs) return;
      const hint = "Correct worktree.setup in the settings, then send a follow-up.";
      throw new RunFailure(fail("launch", `worktree.setup ${fault}. ${output.slice(-SHOWN_OUTPUT)}`, hint));
    };
    return { script, run: setUp };
  };
}
