import type { Core } from "../../features/feature.js";
import { Git } from "../../system/git.js";
import { sourceOf } from "../../worktrees/index.js";
import type { Branch } from "./branch.js";
import { buildChain } from "./build.js";
import type { Candidate, ChainCommit } from "./candidate.js";
import { type CheckFailure, runCheck } from "./check.js";

/** Gives nothing if the check passes on that commit, which holds this many children's work. */
type Check = (commit: string, children: number) => Promise<CheckFailure | undefined>;

/** Hears how many children are in the check that is running, if one is. */
export type ShowCheck = (children?: number) => void;

/** Answers each candidate. They have one branch and one check, which is run on them all together. */
export async function landBatch(core: Core, branch: Branch, batch: Candidate[], showCheck: ShowCheck): Promise<void> {
  const { worktree, terms, env } = batch[0] as Candidate;
  const git = Git.in(sourceOf(core, worktree), env, core.scope.signal);
  const open = (): Candidate[] => batch.filter(({ isOpen }) => isOpen());
  const passed = new Set<string>();
  const check: Check = async (commit, children) => {
    if (!terms.check?.trim() || passed.has(commit)) return undefined;
    showCheck(children);
    const failure = await runCheck(core, batch, commit).finally(() => showCheck());
    if (!failure) passed.add(commit);
    return failure;
  };
  while (open().length > 0) {
    const tip = await branch.tip();
    const chain = await buildChain(core, git, tip, open());
    if (chain.length > 0) await bisect(branch, tip, chain, check);
  }
}

/**
 * Lands the chain if its end passes. Otherwise it is halved until the first commit that fails is found, and each part
 * before that lands as it passes. Whatever has no answer after this is built again.
 */
async function bisect(branch: Branch, tip: string, chain: ChainCommit[], check: Check): Promise<void> {
  const commitAt = (length: number): string => chain[length - 1]?.commit ?? tip;
  let [landed, failing] = [0, chain.length + 1];
  let failure: CheckFailure | undefined;
  for (let length = chain.length; length > landed; length = Math.floor((landed + failing) / 2)) {
    const found = await check(commitAt(length), length - landed);
    if (found) [failing, failure] = [length, found];
    else if (await branch.advance(commitAt(landed), chain.slice(landed, length))) landed = length;
    else return;
  }
  const culprit = chain[landed]?.candidate;
  if (!culprit || !failure || (await branch.tip()) !== commitAt(landed)) return;

  const { branch: name, check: command } = culprit.terms;
  const ofBranch = await check(commitAt(landed), 0);
  if (!ofBranch) {
    const fault = `Together with what is on ${name} now, \`${command}\` ${failure.fault}:\n\n${failure.output}`;
    return culprit.answer({ state: "failed", reason: `the check ${failure.fault}`, output: failure.output }, fault);
  }
  const reason = `${name} fails the check by itself (it ${ofBranch.fault}); mend that, then merge again`;
  for (const { candidate } of chain) candidate.answer({ state: "refused", reason, output: ofBranch.output });
}
