import pMap, { pMapSkip } from "p-map";
import type { Core } from "../../features/feature.js";
import { messageOf, someOf } from "../../lifecycle/index.js";
import type { Git } from "../../system/git.js";
import { commitsNamed } from "../../system/git-history.js";
import type { Change } from "../../worktrees/index.js";
import type { Candidate, ChainCommit } from "./candidate.js";
import { combine, mergeOnto } from "./combine.js";
import { committerIn } from "./committer.js";
import { filesWithMarkers, suspectTrees } from "./markers.js";
import { commitMessage } from "./message.js";
import { withTick } from "./tick.js";

/** What can be done for all candidates at once. `commit` is the change as a commit on its base, if the branch has that. */
type Prepared = { candidate: Candidate; message: string; commit?: string };

/** Git reads this many candidates at once. */
const WIDTH = { concurrency: 8 };

/**
 * Adds to `start` one commit for each candidate, each with the one before as its only parent. No branch, index or file
 * changes. A candidate that does not fit is answered only if it comes first, since what stands before it may yet be kept out.
 */
export async function buildChain(
  core: Core,
  git: Git,
  tip: string,
  candidates: Candidate[],
  start: ChainCommit[],
): Promise<ChainCommit[]> {
  const changes = candidates.map(({ change }) => change);
  let parent = start.at(-1)?.commit ?? tip;
  let parentTree = await git.treeOf(parent);
  const [suspects, ancestors, makeCommit] = await Promise.all([
    suspectTrees(git, changes),
    basesBelow(git, tip, changes),
    committerIn(git),
  ]);
  const added: Omit<ChainCommit, "files">[] = [];

  async function prepare(candidate: Candidate): Promise<Prepared | undefined> {
    const { change } = candidate;
    const marked = suspects.has(change.tree) ? await filesWithMarkers(git, change) : [];
    if (marked.length > 0) return void refuseMarkers(candidate, marked);
    const isPlain = ancestors.includes(change.base) && !change.inherited;
    const commit = isPlain ? await git.scratchCommit(change.tree, change.base) : undefined;
    return { candidate, message: await commitMessage(core, git, candidate), commit };
  }

  async function add({ candidate, message, commit }: Prepared): Promise<void> {
    const { change } = candidate;
    const { tree, conflicts } = await (commit && change.base !== parent
      ? mergeOnto(git, parent, commit)
      : combine(git, parent, change));
    const isFirst = parent === tip;
    if (!conflicts && tree !== parentTree) {
      const ticked = await withTick(git, tree, candidate.author);
      [parent, parentTree] = [await makeCommit(ticked, [parent], message), ticked];
      added.push({ candidate, commit: parent });
    } else if (!isFirst) return;
    else if (conflicts) candidate.answer({ state: "conflict", with: "commits", files: conflicts }, "");
    else candidate.answer({ state: "unchanged" });
  }

  function refuse({ answer }: Candidate, error: unknown): undefined {
    core.scope.signal.throwIfAborted();
    return void answer({ state: "refused", reason: messageOf(error) });
  }

  for (const ready of await pMap(candidates, (one) => prepare(one).catch((error) => refuse(one, error)), WIDTH))
    if (ready) await add(ready).catch((error) => refuse(ready.candidate, error));
  return [...start, ...(await withFiles(git, added))];
}

/** Those of the changes' bases that are in the history of `tip`. */
function basesBelow(git: Git, tip: string, changes: Change[]): Promise<string[]> {
  const isBelow = async (base: string): Promise<boolean> => base === tip || git.isAncestor(base, tip);
  return pMap(
    new Set(changes.map(({ base }) => base)),
    async (base) => ((await isBelow(base)) ? base : pMapSkip),
    WIDTH,
  );
}

async function withFiles(git: Git, chain: Omit<ChainCommit, "files">[]): Promise<ChainCommit[]> {
  const ids = chain.map(({ commit }) => commit);
  const files = new Map((await commitsNamed(git, ids)).map(({ id, files }) => [id, files.map(({ path }) => path)]));
  return chain.map((link) => ({ ...link, files: files.get(link.commit)?.sort() ?? [] }));
}

function refuseMarkers({ answer }: Candidate, marked: string[]): void {
  const wayOut = "have it resolve them, or if they are meant, set conflict-marker-size in your .gitattributes";
  const reason = `it left conflict markers in ${someOf(marked, 10)}; ${wayOut}`;
  answer({ state: "refused", reason }, `It has conflict markers in ${someOf(marked, 50)}.`);
}
