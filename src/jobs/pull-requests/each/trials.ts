// Laying some commits of the job's branch on another commit, and running the branch's check on the result.
import { type Committer, committerIn, mergeTrees, passesAlone, withoutTicks } from "../../../landing/index.js";
import type { Scope } from "../../../lifecycle/index.js";
import type { Target } from "../target.js";
import type { Source } from "./groups.js";

/** Without a `commit`, the commits did not fit or did not pass. */
export type Trial = { commit?: string; conflicts?: string[] };

export type Try = (onto: string, sources: Source[]) => Promise<Trial>;

/** Gives the function that tries commits, and each list only once. Without a `scope`, it runs no check. */
export async function trialsFor(target: Target, scope?: Scope): Promise<Try> {
  const { call, git, author, worktree, terms } = target;
  const makeCommit = await committerIn(git);
  const trials = new Map<string, Promise<Trial>>();

  async function attempt(onto: string, sources: Source[]): Promise<Trial> {
    const laid = await lay(target, makeCommit, onto, sources);
    if (!laid.commit || laid.commit === onto || !scope) return laid;
    const authors = [author, ...sources.flatMap(({ child }) => (child ? call.life.child(child) : []))];
    const site = { core: call, authors, worktree, env: call.env ?? {}, scope };
    return (await passesAlone(site, laid.commit, terms)) ? laid : {};
  }
  return (onto, sources) => {
    const key = [onto, ...sources.map(({ id }) => id)].join();
    return trials.get(key) ?? (trials.set(key, attempt(onto, sources)).get(key) as Promise<Trial>);
  };
}

/** Ticks are left out. They lie on neighbouring lines of one plan, so each merge would put the next pull request in conflict. */
async function lay({ git }: Target, makeCommit: Committer, onto: string, sources: Source[]): Promise<Trial> {
  let commit = onto;
  for (const source of sources) {
    const work = source.ticks[0] ? await withoutTicks(git, source) : `${source.id}^{tree}`;
    const { tree, conflicts } = await mergeTrees(git, `${source.id}^`, commit, work);
    if (conflicts) return { conflicts };
    commit = await makeCommit(tree, [commit], source.message, source.author);
  }
  return { commit };
}
