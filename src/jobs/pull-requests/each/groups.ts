// Which commits of the job's branch belong in one pull request, as far as the plan and the open pull requests say.
import { type BranchCommit, branchCommitOf, findUpstream, isDropped } from "../../../landing/index.js";
import { commitsIn } from "../../../system/git-history.js";
import { worktreeOf } from "../../../worktrees/index.js";
import { digestOf } from "../../jobs.js";
import { dependentsFinder } from "../../rebuild/request.js";
import { childrenOf } from "../../tasks.js";
import { type PullRow, pullRowsOf } from "../tables.js";
import type { Target } from "../target.js";

/** A commit of the job's branch. Its `child` is set only if that is a task of the job. */
export interface Source extends BranchCommit {
  position: number;
  /** What it is known again by after a rebuild. */
  sourceId: string;
}

export interface Group {
  sources: Source[];
  /** Its pull request, which is open or was closed with just these commits. */
  row?: PullRow;
}

/** Each task's commits are a group, as is each commit of a person's. What the base has is left out. */
export async function groupsOf(target: Target, base: string): Promise<Group[]> {
  const rows = pullRowsOf(target.call, target.job.id).filter(({ isWhole }) => !isWhole);
  const merged = new Set(rows.flatMap(({ pull, pushed }) => (pull?.state === "merged" && pushed?.sources) || []));
  const sources = (await sourcesOf(target, base)).filter(({ sourceId }) => !merged.has(sourceId));
  const rest = new Set(sources);
  const take = (isMember: (source: Source) => boolean): Source[] =>
    [...rest].filter((source) => isMember(source) && rest.delete(source));

  const groups: Group[] = [];
  for (const row of rows.filter(({ pull }) => pull?.state !== "merged")) {
    const { children = [], sources: pushed = [] } = row.pushed ?? {};
    const isMember = ({ child, sourceId }: Source): boolean =>
      child ? children.includes(child) : pushed.includes(sourceId);
    const isUnchanged = sources.filter(isMember).every(({ sourceId }) => pushed.includes(sourceId));
    if (row.pull?.state !== "closed" || isUnchanged) groups.push({ row, sources: take(isMember) });
  }
  for (const first of rest)
    groups.push({ sources: take((other) => other === first || (!!other.child && other.child === first.child)) });
  return groups.filter(({ sources, row }) => sources[0] || row?.pull?.state === "open");
}

/** Gives the function that finds a group with a task which one of this group's comes after. */
export function earlierGroupFinder({ call }: Target): (group: Group, among: Group[]) => Group | undefined {
  const [dependentsOf, known] = [dependentsFinder(call), new Map<string, Set<string>>()];
  const laterThan = (child: string): Set<string> =>
    known.get(child) ?? (known.set(child, new Set(dependentsOf(child))).get(child) as Set<string>);
  return (group, among) => {
    const own = childrenIn(group);
    return among.find((other) => childrenIn(other).some((child) => own.some((each) => laterThan(child).has(each))));
  };
}

export function joined(...groups: Group[]): Group {
  const sources = groups.flatMap((group) => group.sources).sort((a, b) => a.position - b.position);
  return { sources, row: groups.find(({ row }) => row)?.row };
}

export function childrenIn({ sources }: Group): string[] {
  return [...new Set(sources.flatMap(({ child }) => child ?? []))];
}

async function sourcesOf({ call, job, git, branch }: Target, base: string): Promise<Source[]> {
  const tasks = new Set(childrenOf(call, job).map(({ id }) => id));
  const plans = [...new Set([...tasks].flatMap((child) => worktreeOf(call, child)?.plan?.path ?? []))];
  const commits = (await commitsIn(git, [`refs/heads/${branch}`, `^${base}`])).map((commit) =>
    branchCommitOf(commit, plans),
  );
  const upstream = await findUpstream(git, commits, base);
  const isWanted = ({ id, parents, message, child, work }: BranchCommit): boolean =>
    parents.length === 1 &&
    work.length > 0 &&
    !upstream.has(id) &&
    !/^Brood-Dropped: /m.test(message) &&
    !(child && isDropped(call, child));
  return commits.filter(isWanted).map((commit, position) => ({
    ...commit,
    child: tasks.has(commit.child ?? "") ? commit.child : undefined,
    position,
    sourceId: digestOf(commit.author, commit.message),
  }));
}
