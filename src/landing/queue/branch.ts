import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Core } from "../../features/feature.js";
import { messageOf } from "../../lifecycle/index.js";
import { fields, Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { isInside } from "../../system/paths.js";
import { originalOf, sourceOf } from "../../worktrees/index.js";
import type { Candidate, ChainCommit } from "./candidate.js";
import { hasLandedOn } from "./commits.js";
import type { Moved } from "./move.js";
import { landChain, settleMoves } from "./moves.js";

/** The branch that a batch lands on. */
export interface Branch {
  tip(): Promise<string>;
  /** Moves the branch from that commit to the end of the chain. Gives false if the chain must be built again. */
  advance(from: string, chain: ChainCommit[]): Promise<boolean>;
}

/** The branch of a candidate's terms. If that is missing, it is made where the candidate's worktree began. */
export async function openBranch(core: Core, candidate: Candidate): Promise<Branch> {
  const { terms, env } = candidate;
  const { top, git, start } = placeOf(core, candidate);
  const ref = `refs/heads/${terms.branch}`;
  // Git cannot list the worktrees while it is adding or removing one.
  const holder = (): Promise<string | undefined> =>
    exclusively(candidate.worktree.repository, () => checkoutWith(git, ref));
  const checkout = async (): Promise<string> => (await holder()) ?? top;
  if (!(await git.commitAt(ref))) {
    if (await holder()) throw new Error(`${terms.branch} has no commit yet; make one, or switch to another branch`);
    await git.run(["update-ref", "-m", "brood merge", ref, await start(), ""]);
  }
  await settleMoves(core, await checkout(), env, terms.branch);
  return {
    tip: () => git.run(["rev-parse", "--verify", ref]),
    async advance(from, chain) {
      const move = { top: await checkout(), branch: terms.branch, from, to: chain.at(-1)?.commit ?? from };
      if (!chain.every(({ candidate }) => candidate.isOpen())) return false;
      core.scope.signal.throwIfAborted();
      const moved = await landChain(core, move, chain, env).catch(messageOf);
      if (typeof moved !== "string" && moved.state === "moved") return true;
      keepOut(chain, moved);
      return false;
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
  const top = originalOf(core, sourceOf(core, worktree));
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

/** The top of the checkout that has the branch, if one has. */
async function checkoutWith(git: Git, ref: string): Promise<string | undefined> {
  const lines = fields(await git.run(["worktree", "list", "--porcelain", "-z"]));
  const before = lines.slice(0, Math.max(lines.indexOf(`branch ${ref}`), 0));
  const path = before.findLast((line) => line.startsWith("worktree "))?.slice("worktree ".length);
  return path !== undefined && existsSync(join(path, ".git")) ? path : undefined;
}
