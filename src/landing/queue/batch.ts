import { type Core, optionsOf } from "../../features/feature.js";
import { Git } from "../../system/git.js";
import { sourceOf } from "../../worktrees/index.js";
import type { RepairOptions } from "../checks/base.js";
import { type Check, type CheckFailure, type Judgement, runOnce, settleFailure } from "../checks/flakes.js";
import type { Branch } from "./branch.js";
import { buildChain } from "./build.js";
import type { Candidate, ChainCommit } from "./candidate.js";
import { checkOfBatch } from "./check.js";
import type { Terms } from "./entries.js";

/** The batch's check, on a commit that holds this many children's work. */
interface Checker {
  /** Gives nothing if it passes. */
  run(commit: string, children: number): Promise<CheckFailure | undefined>;
  /** Finds out whether a failure counts. `parent` is the commit without the last child's work. */
  settle(commit: string, failure: CheckFailure, parent?: string): Promise<Judgement>;
}

/** What the queue knows of the batch that a line is landing. */
export interface BatchWatcher {
  /** Hears how many children are in the check that is running, if one is. */
  showCheck(children?: number): void;
  /** Is given the way to give the batch up unanswered, until its first check has ended. */
  offerToGiveWay(giveWay: (() => void) | undefined): void;
  /** The chain of a batch that gave way to this one, and the commit that it was built on. */
  givenUp?: Built;
}

export type Built = { tip: string; chain: ChainCommit[] };

/** After a failure, the next chain has twice as many as landed before that, and at least this many. */
const SHORTEST_CHAIN = 8;

/** Answers each candidate, or gives way and returns what it had built. They have one check, which is run on them all together. */
export async function landBatch(
  core: Core,
  branch: Branch,
  batch: Candidate[],
  watcher: BatchWatcher,
): Promise<Built | undefined> {
  const { worktree, terms, env } = batch[0] as Candidate;
  const git = Git.in(sourceOf(core, worktree), env, core.scope.signal);
  const open = (): Candidate[] => batch.filter(({ isOpen }) => isOpen());
  const scope = core.scope.nest();
  const checker = checkerOf(checkOfBatch(core, batch, scope), terms, watcher);
  let [length, hasGivenWay, built] = [batch.length, false, watcher.givenUp];
  if (terms.check?.trim())
    watcher.offerToGiveWay(() => {
      hasGivenWay = true;
      scope.abort();
    });
  try {
    while (open().length > 0) {
      const tip = await branch.tip();
      const candidates = open().slice(0, length);
      const start = built === watcher.givenUp && built?.tip === tip ? commonStart(built.chain, candidates) : [];
      const chain = await buildChain(core, git, tip, candidates.slice(start.length), start);
      built = { tip, chain };
      const landed = chain.length > 0 ? await bisect(branch, tip, chain, checker) : 0;
      // All that follows a failing commit is built again, so where many fail the chains are kept short.
      length = landed < chain.length ? Math.max(2 * landed, SHORTEST_CHAIN) : 2 * length;
    }
    return undefined;
  } catch (error) {
    if (!hasGivenWay) throw error;
    return built;
  } finally {
    watcher.offerToGiveWay(undefined);
    await scope.release();
  }
}

/** The first commits of an earlier chain, as far as they are of these same changes on the same terms. */
function commonStart(chain: ChainCommit[], candidates: Candidate[]): ChainCommit[] {
  const keyOf = (one?: Candidate): string => JSON.stringify([one?.author.id, one?.author.run, one?.change, one?.terms]);
  const other = chain.findIndex(({ candidate }, at) => keyOf(candidate) !== keyOf(candidates[at]));
  return chain
    .slice(0, other < 0 ? undefined : other)
    .map((link, at) => ({ ...link, candidate: candidates[at] as Candidate }));
}

function checkerOf(checkOn: (commit: string) => Check, terms: Terms, watcher: BatchWatcher): Checker {
  const { showCheck, offerToGiveWay } = watcher;
  const passed = new Set<string>();
  return {
    async run(commit, children) {
      if (!terms.check?.trim() || passed.has(commit)) return undefined;
      const check = checkOn(commit);
      showCheck(children);
      const failure = await runOnce(check).finally(() => showCheck());
      offerToGiveWay(undefined);
      check.signal.throwIfAborted();
      if (!failure) passed.add(commit);
      return failure;
    },
    settle(commit, failure, parent) {
      showCheck(parent ? 1 : 0);
      const without = parent ? checkOn(parent).run : undefined;
      return settleFailure(checkOn(commit), failure, without).finally(() => showCheck());
    },
  };
}

/**
 * Lands the chain if its end passes. Otherwise it is halved until the first commit that fails is found, and each part
 * before that lands as it passes. Whatever has no answer after this is built again. Gives how many came before it.
 */
async function bisect(branch: Branch, tip: string, chain: ChainCommit[], checker: Checker): Promise<number> {
  const commitAt = (length: number): string => chain[length - 1]?.commit ?? tip;
  let [landed, failing] = [0, chain.length + 1];
  let failure: CheckFailure | undefined;
  for (let length = chain.length; length > landed; length = Math.floor((landed + failing) / 2)) {
    const found = await checker.run(commitAt(length), length - landed);
    if (found) [failing, failure] = [length, found];
    else if (await branch.advance(commitAt(landed), chain.slice(landed, length))) landed = length;
    else return chain.length;
  }
  if (failure && (await branch.tip()) === commitAt(landed))
    await blame(branch, commitAt(landed), chain.slice(landed), failure, checker);
  return landed;
}

/** The first commit of the chain has failed once on the branch's tip. That is its fault, the branch's, or nobody's. */
async function blame(
  branch: Branch,
  tip: string,
  chain: ChainCommit[],
  first: CheckFailure,
  checker: Checker,
): Promise<void> {
  const suspect = chain[0] as ChainCommit;
  const { branch: name, check: command } = suspect.candidate.terms;
  const { repairs } = optionsOf<RepairOptions>(suspect.candidate.author);
  const onTip = repairs ? undefined : await checker.run(tip, 0);
  const { failure: ofBranch, flake: earlier } = onTip ? await checker.settle(tip, onTip) : {};
  if (ofBranch) {
    const reason = `${name} fails the check by itself (it ${ofBranch.fault}); mend that, then merge again`;
    for (const { candidate } of chain) candidate.answer({ state: "refused", reason, output: ofBranch.output });
    return;
  }
  const { failure, flake = earlier } = await checker.settle(suspect.commit, first, tip);
  if (!failure) {
    suspect.candidate.noteFlake?.(flake);
    await branch.advance(tip, [suspect]);
    return;
  }
  const { fault, output } = failure;
  const told = `Together with what is on ${name} now, \`${command}\` ${fault}:\n\n${output}`;
  suspect.candidate.answer({ state: "failed", reason: `the check ${fault}`, output }, told);
}
