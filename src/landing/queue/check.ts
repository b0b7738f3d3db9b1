import { join } from "node:path";
import { type Core, optionsOf } from "../../features/feature.js";
import { boundsOf, confinementOf } from "../../features/sandbox/index.js";
import { unlessHalted } from "../../lifecycle/index.js";
import { withoutRepository } from "../../system/git.js";
import type { Confine } from "../../system/launch.js";
import { type Finished, runScript } from "../../system/shell-script.js";
import { originalOf, sourceOf, withScratchWorktree } from "../../worktrees/index.js";
import type { Candidate } from "./candidate.js";

/** A check that keeps writing and never ends may take this many stall timeouts. */
const MOST_SILENCES = 8;

export type CheckFailure = Required<Finished>;

/**
 * Runs the batch's check at the top of a new worktree of that commit, so that nothing of an earlier check can sway it.
 * The setup counts as part of it, since a child's work can break that too. It is ended once nobody waits for it.
 */
export async function runCheck(core: Core, batch: Candidate[], commit: string): Promise<CheckFailure | undefined> {
  const { life, processes } = core;
  core.scope.signal.throwIfAborted();
  const { author, worktree: like, terms, env: given } = batch[0] as Candidate;
  const env = withoutRepository(given);
  const authors = batch.map((candidate) => candidate.author);
  // Submodules are copied with their config, which a sandboxed parent could have written.
  const source = authors.some(boundsOf) ? originalOf(core, like.source) : sourceOf(core, like);
  const settings = core.settings(join(source, like.folder), env);
  const silence = Math.min(settings.stallTimeout, optionsOf<{ stallTimeout: number }>(author).stallTimeout);
  const scope = core.scope.nest();
  const abortIfUnwanted = (): void => void (batch.some(({ isOpen }) => isOpen()) || scope.abort());
  for (const { id } of authors)
    scope.defer(life.changes.listen(`state:${id}`, () => unlessHalted(life, abortIfUnwanted)));
  const context = { processes, scope, clock: life.clock, silence, longest: MOST_SILENCES * silence };
  const steps = [
    { script: settings.worktree.setup, name: "could not run, since worktree.setup " },
    { script: terms.check, name: "" },
  ];
  // What is left in a scratch worktree goes with it, so there is nothing to warn of.
  const confineIn = (path: string, checksOut: boolean): Confine | undefined =>
    confinementOf(core, authors, () => undefined, { path, repository: like.repository, checksOut });
  const inWorktree = async (cwd: string): Promise<CheckFailure | undefined> => {
    const confine = confineIn(cwd, false);
    for (const { script, name } of steps) {
      const { fault, output = "" } = script ? await runScript({ ...context, confine }, { script, cwd, env }) : {};
      if (fault) return { fault: name + fault, output };
    }
    return undefined;
  };
  const making = { env, signal: scope.signal, confineIn: (path: string) => confineIn(path, true) };
  return withScratchWorktree(core, { ...like, source }, commit, making, inWorktree).finally(() => scope.release());
}
