// Running the user's commands on a commit, in a new worktree, so that nothing of a child's or of an earlier run sways them.

import { join } from "node:path";
import { type Core, optionsOf } from "../../features/feature.js";
import { boundsOf, confinementOf } from "../../features/sandbox/index.js";
import type { ChildRow, Environment, Scope } from "../../lifecycle/index.js";
import { Git, withoutRepository } from "../../system/git.js";
import type { Confine } from "../../system/launch.js";
import { runScript } from "../../system/shell-script.js";
import {
  environmentIn,
  type IsInput,
  originalOf,
  requireWorktree,
  sourceOf,
  type WorktreePlan,
  watchSetup,
  withScratchWorktree,
  worktreeOf,
} from "../../worktrees/index.js";
import type { Attempt } from "../gate.js";
import { type Check, type CheckFailure, failureIn } from "./flakes.js";

/** A command that keeps writing and never ends may take this many stall timeouts. */
const MOST_SILENCES = 8;

export interface Site {
  core: Core;
  /** The commands run within the bounds of all these children. */
  authors: ChildRow[];
  /** The new worktree is of this one's repository, and has its settings. */
  worktree: WorktreePlan;
  env: Environment;
  scope: Scope;
}

/** A shell command, its `$1` and on, and where it runs, from the top. */
export type ScratchCommand = { script: string; args?: string[]; folder?: string };

export interface Scratch {
  path: string;
  /** How `worktree.setup` failed there, if it did. */
  setupFailure?: CheckFailure;
  /** What the setup depends on, which is everything unless it was watched. */
  isInput: IsInput;
  run(command: ScratchCommand): Promise<CheckFailure | undefined>;
}

export function siteOf({ core, child, env, scope }: Attempt): Site {
  return { core, authors: [core.life.child(child)], worktree: requireWorktree(core, child), env, scope };
}

/** Git in the site's repository, for as long as its scope lasts. */
export function gitAt({ worktree, env, scope }: Site): Git {
  return Git.ofRepository(worktree.repository, env, scope.signal);
}

/** Gives nothing if the command passes. The setup counts as part of it, since a child's work can break that too. */
export function runOnCommit(site: Site, commit: string, command: ScratchCommand): Promise<CheckFailure | undefined> {
  return inScratch(site, commit, async ({ setupFailure, run }) => setupFailure ?? run(command));
}

export function checkAt(site: Site, commit: string, command: ScratchCommand): Check {
  const { core, scope, worktree } = site;
  const run = (): Promise<CheckFailure | undefined> => runOnCommit(site, commit, command);
  return { core, signal: scope.signal, project: worktree.repository, command: command.script, run };
}

/** A check that one of an attempt's gates runs in its own way. */
export function checkOf({ core, child, scope, run: ofChild }: Attempt, command: string, run: Check["run"]): Check {
  const project = worktreeOf(core, child)?.repository ?? core.life.child(child).spec.cwd;
  return { core, signal: scope.signal, deadline: ofChild?.deadline, project, command, run };
}

export function inScratch<Value>(
  site: Site,
  commit: string,
  use: (scratch: Scratch) => Promise<Value>,
  isWatched = false,
): Promise<Value> {
  const { core, authors, worktree: like } = site;
  const { life, processes } = core;
  site.scope.signal.throwIfAborted();
  const given = withoutRepository(site.env);
  const original = originalOf(core, like.source);
  // Submodules are copied with their config, which a sandboxed parent could have written.
  const source = authors.some(boundsOf) ? original : sourceOf(core, like);
  const settings = core.settings(join(source, like.folder), given);
  const { stallTimeout } = optionsOf<{ stallTimeout: number }>(authors[0] as ChildRow);
  const silence = Math.min(settings.stallTimeout, stallTimeout);
  const scope = site.scope.nest();
  // What is left in a scratch worktree goes with it, so there is nothing to warn of.
  const confineIn = (path: string, checksOut: boolean): Confine | undefined =>
    confinementOf(core, site.authors, () => undefined, { path, repository: like.repository, checksOut });

  async function setUpAndUse(path: string): Promise<Value> {
    const context = { processes, scope, clock: life.clock, silence, longest: MOST_SILENCES * silence };
    const run: Scratch["run"] = async ({ script, args, folder = "" }) => {
      const env = await environmentIn(path, [source, original], given, scope);
      const command = { script, args, cwd: join(path, folder), env };
      return failureIn(await runScript({ ...context, confine: confineIn(path, false) }, command));
    };
    const { setup } = settings.worktree;
    const scratch: Scratch = { path, isInput: () => true, run };
    async function setUp(): Promise<void> {
      const failure = setup ? await run({ script: setup }) : undefined;
      scratch.setupFailure = failure && {
        ...failure,
        fault: `could not run, since worktree.setup ${failure.fault}`,
        ofSetup: failure.fault,
      };
    }
    if (isWatched && setup)
      scratch.isInput = await watchSetup(path, Git.atTop(path, given, scope.signal), setup, setUp);
    else await setUp();
    return use(scratch);
  }
  const making = { env: given, signal: scope.signal, confineIn: (path: string) => confineIn(path, true) };
  return withScratchWorktree(core, { ...like, source }, commit, making, setUpAndUse).finally(() => scope.release());
}

/** All that a command at this site depends on, apart from the commit and the environment. */
export function conditionsOf({ core, authors, worktree, env }: Site): {
  setup?: string;
  bounds: string[];
  source: string;
} {
  const { setup } = core.settings(join(originalOf(core, worktree.source), worktree.folder), env).worktree;
  const bounds = authors.map((author) =>
    JSON.stringify([boundsOf(author), optionsOf<{ stallTimeout: number }>(author).stallTimeout]),
  );
  return { setup, bounds: [...new Set(bounds)], source: worktree.source };
}
