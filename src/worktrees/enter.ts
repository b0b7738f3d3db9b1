import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { type Core, optionsOf } from "../features/feature.js";
import { runCommand } from "../features/run-command.js";
import type { Checks } from "../landing/gates/check.js";
import type { Environment, Lifecycle, Run, RunHooks } from "../lifecycle/index.js";
import { abortable, fail, messageOf, printable, RunFailure, sanitize } from "../lifecycle/index.js";
import { withoutRepository } from "../system/git.js";
import { exclusively } from "../system/mutex.js";
import { finishCatchingUp } from "./catch-up.js";
import { makeWorktree } from "./checkout.js";
import { removeIfUnchanged } from "./removal.js";
import { occupants, rereadWorktree, type Worktree, worktreeAround, worktreeOf } from "./worktree.js";

/** Removing installed packages takes a while. */
const RELEASE_LIMIT = 120_000;
/** Of a failed setup's output: what fits in a failure's message. */
const SHOWN_OUTPUT = 1200;

/**
 * Sees that the worktree a run works in is there, whether it is its own or that of a child above it. The last run
 * to leave removes it, if it is known to be unchanged.
 */
export function worktreeHooks(core: Core): RunHooks {
  const { life, settings } = core;
  const entered = new WeakSet<Run>();

  async function setUp(run: Run, { path, folder, disposable }: Worktree): Promise<void> {
    if (disposable) return;
    const script = settings(resolve(path, folder), envOf(run)).worktree.setup;
    // A remote child's worktree here only receives its changes, unless a check is to run in it.
    const child = life.child(run.child.id);
    if (!script || (child.spec.remote && !optionsOf<Checks>(child).check)) return;
    const { fault, output } = await runCommand(core, run, { script, cwd: path });
    const hint = "Correct worktree.setup in the settings, then send a follow-up.";
    if (fault) throw new RunFailure(fail("launch", `worktree.setup ${fault}. ${output.slice(-SHOWN_OUTPUT)}`, hint));
  }

  async function provide(run: Run, worktree: Worktree): Promise<void> {
    const { path, branch, owner, stage } = worktree;
    const { signal } = run.scope;
    signal.throwIfAborted();
    const missing = stage !== "ready" || !existsSync(path);
    if (missing || owner === run.child.id) run.report({ worktree: { path, branch } });
    const warn = (warning: string): void => run.warn(sanitize(warning));
    if (missing)
      await makeWorktree(life, worktree, { env: envOf(run), signal, warn, setUp: () => setUp(run, worktree) });
    else await finishCatchingUp(life, worktree, envOf(run));
  }

  function enter(run: Run, worktree: Worktree): void {
    if (!entered.has(run)) run.scope.defer(() => leave(life, run, worktree), RELEASE_LIMIT);
    entered.add(run);
  }

  return {
    /** A run that a crash cut off opens no session again. */
    runStarted(run, takenUp) {
      const own = takenUp ? worktreeOf(life.child(run.child.id)) : undefined;
      if (own?.disposable) enter(run, own);
    },
    async beforeSession(run) {
      const child = life.child(run.child.id);
      const own = worktreeOf(child);
      const worktree = own ?? worktreeAround(life, child.spec.cwd);
      if (!worktree) return;
      enter(run, worktree);
      run.env &&= withoutRepository(run.env);
      const provided = exclusively(worktree.path, () => provide(run, rereadWorktree(life, worktree)));
      await abortable(provided, run.scope.signal).catch((error: unknown) => {
        throw error instanceof RunFailure ? error : notMade(error);
      });
      const { spec } = life.child(child.id);
      const cwd = own ? resolve(own.path, own.folder) : spec.cwd;
      mkdirSync(cwd, { recursive: true });
      life.store.updateChild(child.id, { spec: { ...spec, cwd } });
      life.changes.announce("tree");
    },
    /** A run that ends before it has a slot still names the worktree that an earlier one left. */
    runEnded(run) {
      if (run.row.number === 1 || entered.has(run)) return;
      const { stage, path = "", branch = "" } = worktreeOf(life.child(run.child.id)) ?? {};
      if (stage) run.save({ extras: { ...run.row.extras, worktree: { path, branch } } });
    },
  };
}

async function leave(life: Lifecycle, run: Run, worktree: Worktree): Promise<void> {
  const others = (): Run[] => occupants(life, worktree).filter((other) => other !== run);
  const ending = others().filter(({ row, child }) => row.outcome && child.ancestors.includes(run.child.id));
  await Promise.all(ending.map(({ ended }) => ended));
  try {
    await exclusively(worktree.path, async () => {
      const now = rereadWorktree(life, worktree);
      if (now.stage && others().length > 0) return;
      const { kept, warnings } = await removeIfUnchanged(life, now, envOf(run));
      for (const warning of warnings) run.warn(printable(warning));
      if (kept) return;
      run.report({ worktree: undefined });
    });
  } catch (error) {
    run.warn(`The worktree was kept, since ${sanitize(messageOf(error))}`);
  }
}

function notMade(error: unknown): RunFailure {
  const hint = "Put that right, then send a follow-up.";
  return new RunFailure(fail("launch", `Could not make the worktree: ${messageOf(error)}`, hint));
}

/** A function agent goes on after a restart with no caller's environment. */
function envOf(run: Run): Environment {
  return run.env ?? process.env;
}
