import { type Core, perSupervisor } from "../../features/feature.js";
import { messageOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { isInside } from "../../system/paths.js";
import { usersCheckoutOf } from "../../worktrees/index.js";
import type { Candidate, ChainCommit } from "./candidate.js";
import { checkoutWith } from "./checkout-with.js";
import { hasLandedOn } from "./commits.js";
import type { Moved } from "./move.js";
import { landChain, settleMoves } from "./moves.js";
import { reflogEntryFor } from "./own-branch.js";
import { reclaimFromAll } from "./reclaim.js";

/** The branch that a batch lands on. */
export interface Branch {
  tip(): Promise<string>;
  /** Moves the branch from that commit to the end of the chain. Gives false if the chain must be built again. */
  advance(from: string, chain: ChainCommit[]): Promise<boolean>;
}

/** By repository and ref, where the queue last moved a branch. */
const lastMoves = perSupervisor(() => new Map<string, string>());

/** The branch of a candidate's terms. If that is missing, it is made where the candidate's worktree began. */
export async function openBranch(core: Core, candidate: Candidate): Promise<Branch> {
  const { terms, env } = candidate;
  const { top, git, start } = placeOf(core, candidate);
  const ref = `refs/heads/${terms.branch}`;
  // Git cannot list the worktrees while it is adding or removing one.
  const holder = (): Promise<string | undefined> =>
    exclusively(candidate.worktree.repository, () => checkoutWith(git, ref));
  const checkout = async (): Promise<string> => (await holder()) ?? top;
  const readTip = (): Promise<string> => git.run(["rev-parse", "--verify", ref]);
  if (!(await git.commitAt(ref))) {
    if (await holder()) throw new Error(`${terms.branch} has no commit yet; make one, or switch to another branch`);
    const [base, { beganOn }] = [await start(), candidate.worktree];
    const entry = reflogEntryFor({ origin: beganOn ? `refs/heads/${beganOn}` : "HEAD", base });
    await git.run(["update-ref", "--create-reflog", "-m", entry, ref, base, ""]);
  }
  await settleMoves(core, await checkout(), env, terms.branch);
  return {
    async tip() {
      const [found, { repository }] = [await readTip(), candidate.worktree];
      if (found === lastMoves(core).get(`${repository}/${ref}`)) return found;
      await reclaimFromAll(core, repository, terms.branch);
      return readTip();
    },
    async advance(from, chain) {
      const move = { top: await checkout(), branch: terms.branch, from, to: chain.at(-1)?.commit ?? from };
      if (!chain.every(({ candidate }) => candidate.isOpen())) return false;
      core.scope.signal.throwIfAborted();
      const moved = await landChain(core, move, chain, env).catch(messageOf);
      const hasMoved = typeof moved !== "string" && moved.state === "moved";
      if (hasMoved) lastMoves(core).set(`${candidate.worktree.repository}/${ref}`, move.to);
      else keepOut(chain, moved);
      return hasMoved;
    },
  };
}

/** The same branch for a dry run. It moves only in memory. */
export async function trialBranch(core: Core, candidate: Candidate): Promise<Branch> {
  const { git, start } = placeOf(core, candidate);
  let tip = (await git.tipOf(candidate.terms.branch)) ?? (await start());
  return {
    tip: async () => tip,
    async advance(_, chain) {
      tip = chain.at(-1)?.commit ?? tip;
      for (const { candidate, commit, files } of chain) candidate.answer({ state: "merged", commit, files });
      return true;
    },
  };
}

function placeOf(
  core: Core,
  { worktree, change, terms, env }: Candidate,
): { top: string; git: Git; start(): Promise<string> } {
  // In a sandboxed child's worktree, git can move no branch of the user's.
  const top = usersCheckoutOf(core, worktree);
  const git = Git.in(top, env);
  // A branch that had work and is gone was merged or given up, so the children's base is out of date.
  const isRemade = (): boolean => hasLandedOn(core, terms.branch) && worktree.beganOn !== undefined;
  const start = async (): Promise<string> =>
    (isRemade() && (await git.tipOf(`${worktree.beganOn}`))) || (worktree.base ?? change.base);
  return { top, git, start };
}

/** Answers the candidates that kept the branch from moving: those whose files are named, or else all. */
function keepOut(chain: ChainCommit[], why: Moved | string): void {
  if (typeof why === "string") {
    const isNamed = (file: string): boolean => why.includes(` ${file}`) || why.includes(`'${file}'`);
    const named = chain.filter(({ files }) => files.some(isNamed));
    for (const { candidate } of named[0] ? named : chain) candidate.answer({ state: "refused", reason: why });
  } else if (why.state === "conflict") {
    const overlaps = (a: string, b: string): boolean => isInside(a, b) || isInside(b, a);
    const found = chain.map(({ files }) => why.files.filter((path) => files.some((file) => overlaps(file, path))));
    for (const [at, { candidate }] of chain.entries()) {
      const files = found.flat().length > 0 ? (found[at] ?? []) : why.files;
      if (files.length > 0) candidate.answer({ ...why, files });
    }
  }
}
