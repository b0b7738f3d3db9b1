import type { Core } from "../../features/feature.js";
import { type Run, type Scope, unlessHalted } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { worktreeOf } from "../../worktrees/index.js";
import type { Check } from "../checks/flakes.js";
import { rememberPass } from "../checks/passes.js";
import { keepSpare, runInSpare } from "../checks/spare.js";
import { secretsCleaner } from "../secrets.js";
import type { Candidate } from "./candidate.js";
import { termsOf } from "./entries.js";

/** Gives the batch's check on any commit. The scope is aborted, and a run ended, once nobody waits for the batch. */
export function checkOfBatch(core: Core, batch: Candidate[], scope: Scope): (commit: string) => Check {
  const { life } = core;
  const { worktree, terms, env } = batch[0] as Candidate;
  const { check: script = "", folder } = terms;
  const authors = batch.map(({ author }) => author);
  const waiting = [...batch];
  function abortIfUnwanted(): void {
    while (waiting.at(-1)?.isOpen() === false) waiting.pop();
    if (waiting.length === 0) scope.abort();
  }
  for (const { id } of authors)
    scope.defer(life.changes.listen(`state:${id}`, () => unlessHalted(life, abortIfUnwanted)));

  return (commit) => ({
    core,
    signal: scope.signal,
    project: worktree.repository,
    command: script,
    async run() {
      if (!script.trim()) return undefined;
      const site = { core, authors, worktree, env, scope };
      const failure = await runInSpare(site, commit, { script, folder });
      if (!failure) await rememberPass(site, commit, { script, folder });
      return failure && { ...failure, output: await (await secretsCleaner(core, worktree, env))(failure.output) };
    },
  });
}

/** Has a worktree ready by the time that this task's work comes to the branch's check. */
export function expectCheck(core: Core, { child, env, scope }: Run): void {
  const [author, worktree, terms] = [core.life.child(child.id), worktreeOf(core, child.id), termsOf(core, child.id)];
  if (!env || !worktree?.base || !terms?.check?.trim() || !author.spec.group) return;
  const { base, repository } = worktree;
  const tip = async (): Promise<string> => (await Git.ofRepository(repository, env).tipOf(terms.branch)) ?? base;
  keepSpare({ core, authors: [author], worktree, env, scope }, tip);
}
