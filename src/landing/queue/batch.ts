import type { Core } from "../../features/feature.js";
import { messageOf, someOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { requireWorktree, rereadWorktree, sourceOf, type Work, workIn } from "../../worktrees/index.js";
import { type Branch, openBranch } from "./branch.js";
import { Builder, filesOf } from "./build.js";
import type { Candidate } from "./candidate.js";
import { type CheckFailure, runCheck } from "./check.js";
import { importChain } from "./import-chain.js";
import { type Link, removeMergedWorktree, whyUnavailable } from "./landing.js";
import { commitMessage } from "./message.js";
import { inParallel } from "./parallel.js";
import { giveVerdict, headingOf, recordMerge } from "./verdict.js";

/** Nothing, if the check passes on that commit, which holds this many children's work. */
type Check = (commit: string, children: number) => Promise<CheckFailure | undefined>;

/** Gives each candidate its verdict. They have one branch and one check, which is run on them all together. */
export async function landBatch(core: Core, batch: Candidate[], showCheck: (children?: number) => void): Promise<void> {
  const { life, scope } = core;
  const open = (): Candidate[] => batch.filter(({ isSettled }) => !isSettled);
  await inParallel(open(), (candidate) => readWork(core, candidate));
  const [first] = open();
  if (!first?.work) return;
  const worktree = requireWorktree(life, life.child(first.child));
  const top = sourceOf(life, worktree);
  const git = Git.in(top, first.env, scope.signal);
  const branch = await openBranch(core, top, first, worktree.base ?? first.work.from);

  const passed = new Set<string>();
  const check: Check = async (commit, children) => {
    if (first.terms.check === undefined || passed.has(commit)) return undefined;
    showCheck(children);
    const failure = await runCheck(core, batch, worktree, commit).finally(() => showCheck());
    if (!failure) passed.add(commit);
    return failure;
  };
  while (open().length > 0) {
    const tip = await branch.tip();
    const chain = await buildChain(core, git, tip, open());
    if (chain.length > 0) await landChain(core, branch, tip, chain, check);
  }
}

/** Work that is nothing, or that cannot be merged anywhere, has its verdict here. */
async function readWork(core: Core, candidate: Candidate): Promise<void> {
  const { life } = core;
  const { child, env } = candidate;
  const worktree = requireWorktree(life, life.child(child));
  const read = async (): Promise<void> => {
    const now = rereadWorktree(life, worktree);
    candidate.work = await workIn(life, now, env);
    if (candidate.work?.obstacle) throw new Error(candidate.work.obstacle);
    if (!candidate.work) await settleUnchanged(core, candidate);
  };
  try {
    const reason = whyUnavailable(life, candidate);
    if (reason) throw new Error(reason);
    await exclusively(worktree.path, read);
  } catch (error) {
    giveVerdict(core, candidate, { state: "refused", reason: messageOf(error) });
  }
}

/**
 * One commit for each candidate, each on the one before. One that does not fit is judged only against the branch
 * itself, since what stands before it in the chain may yet be kept out.
 */
async function buildChain(core: Core, git: Git, tip: string, candidates: Candidate[]): Promise<Link[]> {
  const parts = candidates.map((candidate) => ({
    candidate,
    work: candidate.work as Work,
    message: commitMessage(core.life, candidate.child, candidate.terms.message),
  }));
  const imported = await importChain(git, tip, parts);
  const chain = parts.slice(0, imported.length).map((part, at) => ({ ...part, commit: imported[at] as string }));
  const rest = parts.slice(imported.length);
  const builder = await Builder.on(
    git,
    imported.at(-1) ?? tip,
    rest.map(({ work }) => work),
  );
  for (const part of rest) {
    const { candidate, work, message } = part;
    const { child, terms } = candidate;
    const built = await builder.add(work, message).catch((error: unknown) => {
      core.scope.signal.throwIfAborted();
      return { state: "refused", reason: messageOf(error) } as const;
    });
    if (built.state === "built") chain.push({ ...part, commit: built.commit });
    else if (built.state === "marked") refuseMarkers(core, candidate, built.files);
    else if (built.state === "refused") giveVerdict(core, candidate, built);
    else if (chain.length > 0) continue;
    else if (built.state === "conflict")
      giveVerdict(core, candidate, built, `It conflicts with what is on ${terms.branch} now.`);
    else await exclusively(pathOf(core, child), () => settleUnchanged(core, candidate));
  }
  const files = await filesOf(
    git,
    tip,
    chain.map(({ commit }) => commit),
  );
  return chain.map((link, at) => ({ ...link, files: files[at] ?? [] }));
}

/**
 * Lands the chain if its end passes. Otherwise it is halved until the first commit that fails is found, and each part
 * before that lands as it passes. Whatever has no verdict after this is built again.
 */
async function landChain(core: Core, branch: Branch, tip: string, chain: Link[], check: Check): Promise<void> {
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
    return giveVerdict(
      core,
      culprit,
      { state: "failed", reason: `the check ${failure.fault}`, output: failure.output },
      fault,
    );
  }
  const reason = `${name} fails the check by itself (it ${ofBranch.fault}); mend that, then merge again`;
  for (const { candidate } of chain)
    giveVerdict(core, candidate, { state: "refused", reason, output: ofBranch.output });
}

function refuseMarkers(core: Core, candidate: Candidate, files: string[]): void {
  const wayOut = "have it resolve them, or if they are meant, set conflict-marker-size in your .gitattributes";
  const reason = `it left conflict markers in ${someOf(files, 10)}; ${wayOut}`;
  giveVerdict(core, candidate, { state: "refused", reason }, `It has conflict markers in ${someOf(files, 50)}.`);
}

/** The caller holds the worktree's lock. A run's own worktree goes when that run ends. */
async function settleUnchanged(core: Core, candidate: Candidate): Promise<void> {
  const { life } = core;
  const { child, terms, env, fromRun, work } = candidate;
  if (fromRun || terms.dryRun) return giveVerdict(core, candidate, { state: "unchanged" });
  const merge = await removeMergedWorktree(life, { ...headingOf(life, child, terms), state: "unchanged" }, work, env);
  recordMerge(life, merge);
  candidate.settle({ merge });
}

function pathOf({ life }: Core, child: string): string {
  return requireWorktree(life, life.child(child)).path;
}
