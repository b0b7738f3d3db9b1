import pMap from "p-map";
import type { Core } from "../../features/feature.js";
import { messageOf, someOf } from "../../lifecycle/index.js";
import { type Git, MODES } from "../../system/git.js";
import type { Candidate, ChainCommit } from "./candidate.js";
import { combine } from "./combine.js";
import { committerIn } from "./committer.js";
import { commitMessage } from "./message.js";
import { withTick } from "./tick.js";

/** Git reads this many candidates at once. */
const WIDTH = 8;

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
  const refuse =
    ({ answer }: Candidate) =>
    (error: unknown): undefined => {
      core.scope.signal.throwIfAborted();
      return void answer({ state: "refused", reason: messageOf(error) });
    };
  const prepare = (candidate: Candidate): Promise<string | undefined> =>
    messageFor(core, git, candidate).catch(refuse(candidate));
  const messages = await pMap(candidates, prepare, { concurrency: WIDTH });
  const makeCommit = await committerIn(git);
  const chain = [...start];

  async function add(candidate: Candidate, message: string): Promise<void> {
    const parent = chain.at(-1)?.commit ?? tip;
    const { tree, conflicts } = await combine(git, parent, candidate.change);
    const files = conflicts ? [] : await git.changedPaths(parent, tree);
    if (files.length > 0) {
      const { tree: ticked, plan } = await withTick(git, tree, candidate.author);
      const commit = await makeCommit(ticked, [parent], message);
      chain.push({ candidate, commit, files: plan ? [...new Set([...files, plan])].sort() : files });
    } else if (chain.length > 0) return;
    else if (conflicts) candidate.answer({ state: "conflict", with: "commits", files: conflicts }, "");
    else candidate.answer({ state: "unchanged" });
  }
  for (const [at, candidate] of candidates.entries()) {
    const message = messages[at];
    if (message) await add(candidate, message).catch(refuse(candidate));
  }
  return chain;
}

/** The message of a candidate's commit. A candidate that adds conflict markers gets its answer instead. */
async function messageFor(core: Core, git: Git, candidate: Candidate): Promise<string | undefined> {
  const marked = await filesWithMarkers(git, candidate.change.base, candidate.change.tree);
  if (marked.length === 0) return commitMessage(core, git, candidate);
  const wayOut = "have it resolve them, or if they are meant, set conflict-marker-size in your .gitattributes";
  const reason = `it left conflict markers in ${someOf(marked, 10)}; ${wayOut}`;
  return void candidate.answer({ state: "refused", reason }, `It has conflict markers in ${someOf(marked, 50)}.`);
}

const USUAL_SIZE = 7;
/** Of `diff-tree -z`: the blob before and after, and the path after. A rename has two paths. */
const CHANGE = /:\d+ (\d+) (\w+) (\w+) (?:R\d+\0[^\0]+|\w)\0([^\0]+)\0/g;
/** Without --text, git would pass over a lock file that is marked -diff. */
const SUSPECTS = ["--find-renames", "--diff-filter=d", "--text", "-G^(<<<<<<<|>>>>>>>)"];

/** The files that have more conflict markers in `to` than they had in `from`. */
async function filesWithMarkers(git: Git, from: string, to: string): Promise<string[]> {
  const changes = await git.run(["diff-tree", "-r", "-z", ...SUSPECTS, from, to]);
  const marked: string[] = [];
  for (const [, mode, before = "", after = "", path = ""] of changes.matchAll(CHANGE)) {
    if (mode === MODES.submodule) continue;
    const [, , size] = (await git.run(["check-attr", "-z", "conflict-marker-size", "--", path])).split("\0");
    const count = (blob: string): Promise<number> => markersIn(git, blob, Number(size) || USUAL_SIZE);
    if ((await count(after)) > (await count(before))) marked.push(path);
  }
  return marked;
}

/** A row of equals signs does not count, since it also underlines a heading. A file that is missing has the id 0. */
async function markersIn(git: Git, blob: string, size: number): Promise<number> {
  const text = /^0+$/.test(blob) ? "" : await git.run(["cat-file", "blob", blob]);
  if (text.includes("\0")) return 0;
  return text.match(new RegExp(`^(<{${size}}|>{${size}})( |$)`, "gm"))?.length ?? 0;
}
