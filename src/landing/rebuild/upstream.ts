// Which commits of a branch its new base has already, by a squash or a cherry-pick, even if it has edited them since.
import type { Git } from "../../system/git.js";
import { type Commit, commitsIn } from "../../system/git-history.js";
import { mergeTrees } from "../queue/combine.js";
import type { BranchCommit } from "./branch-commit.js";

/** A commit is compared with at most so many of the base's, each as the branch had its files at so many moments. */
const [MOST_CANDIDATES, MOST_MOMENTS] = [5, 8];

/** For each of the branch's commits that `onto` has, the commit there that brought it. */
export async function findUpstream(git: Git, commits: BranchCommit[], onto: string): Promise<Map<string, string>> {
  const [first, last] = [commits[0], commits.at(-1)];
  if (!first || !last) return new Map();
  const upstream = await commitsIn(git, [onto, `^${last.id}`]);
  const pathsOf = new Map(upstream.map((commit) => [commit, new Set(commit.files.map(({ path }) => path))]));
  const touching = (paths: string[]): Commit[] =>
    upstream.filter((commit) => paths.length > 0 && paths.every((path) => pathsOf.get(commit)?.has(path)));

  /** A commit of the base that has these files as the branch made them, from `start` up to one of `ends`. */
  async function holderOf(start: BranchCommit, ends: BranchCommit[], paths: string[]): Promise<Commit | undefined> {
    for (const candidate of touching(paths).slice(0, MOST_CANDIDATES)) {
      for (const end of ends) {
        const { tree, conflicts = [] } = await mergeTrees(git, `${start.id}^`, candidate.id, `${end.id}^{tree}`);
        const differing = new Set([...conflicts, ...(await git.changedPaths(candidate.id, tree))]);
        if (!paths.some((path) => differing.has(path))) return candidate;
      }
    }
    return undefined;
  }

  /** A squash in which a person resolved a conflict differs from the branch, but by default it quotes each message. */
  function quoterOf({ child, work, writtenAt }: BranchCommit): Commit | undefined {
    if (!child || commits.filter((other) => other.child === child).length > 1) return undefined;
    return touching(work).find(
      ({ message, committedAt }) => committedAt >= writtenAt && message.includes(`Brood-Child: ${child}`),
    );
  }

  const work = new Set(commits.flatMap((commit) => commit.work));
  const changed = (await git.changedPaths(`${first.id}^`, last.id)).filter((path) => work.has(path));
  const ofAll = await holderOf(first, [last], changed);
  const found = new Map<string, string>();
  for (const [at, commit] of commits.entries()) {
    const later = commits.slice(at).filter(({ work }) => work.some((path) => commit.work.includes(path)));
    const ends = [...new Set([...later.slice(-1), ...later])].slice(0, MOST_MOMENTS);
    const holder = ofAll ?? (await holderOf(commit, ends, commit.work)) ?? quoterOf(commit);
    if (holder) found.set(commit.id, holder.id);
  }
  return found;
}
