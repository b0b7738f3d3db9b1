import type { Core } from "../../features/feature.js";
import { type Scope, unlessHalted } from "../../lifecycle/index.js";
import type { Check } from "../checks/flakes.js";
import { runOnCommit } from "../checks/scratch.js";
import { secretsCleaner } from "../secrets.js";
import type { Candidate } from "./candidate.js";

/** Gives the batch's check on any commit. The scope is aborted, and a run ended, once nobody waits for the batch. */
export function checkOfBatch(core: Core, batch: Candidate[], scope: Scope): (commit: string) => Check {
  const { life } = core;
  const { worktree, terms, env } = batch[0] as Candidate;
  const { check: script = "", folder } = terms;
  const authors = batch.map(({ author }) => author);
  const abortIfUnwanted = (): void => void (batch.some(({ isOpen }) => isOpen()) || scope.abort());
  for (const { id } of authors)
    scope.defer(life.changes.listen(`state:${id}`, () => unlessHalted(life, abortIfUnwanted)));

  return (commit) => ({
    core,
    signal: scope.signal,
    project: worktree.repository,
    command: script,
    async run() {
      if (!script.trim()) return undefined;
      const failure = await runOnCommit({ core, authors, worktree, env, scope }, commit, { script, folder });
      return failure && { ...failure, output: await (await secretsCleaner(core, worktree, env))(failure.output) };
    },
  });
}
