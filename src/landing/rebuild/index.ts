// A branch is a base and a list of commits. To drop a task or to catch up with main is to choose another base or list.

import { randomUUID } from "node:crypto";
import type { Core } from "../../features/feature.js";
import { BroodError, type Environment, printable, someOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { moveWorkToBranch, requireWorktree, usersCheckoutOf } from "../../worktrees/index.js";
import { requestedMerge, resumeRequests } from "../on-request.js";
import { checkoutWith } from "../queue/checkout-with.js";
import { lineOf } from "../queue/entries.js";
import { settleMoves } from "../queue/moves.js";
import { reflogEntryFor } from "../queue/own-branch.js";
import { mergeQueue } from "../queue/queue.js";
import { reclaimFromAll } from "../queue/reclaim.js";
import { type Draft, draftOf, type RebuildRequest } from "./draft.js";
import { effectsOf } from "./effects.js";
import { commitRebuild, settleRebuilds } from "./journal.js";
import { passingChain } from "./passing-chain.js";
import type { Replayed } from "./replay.js";

export interface Rebuilt {
  branch: string;
  /** The tip that it had. */
  from: string;
  /** The ref that keeps `from`. */
  oldTip?: string;
  reverted: number;
  /** What else a person should know. */
  notes: string[];
  /** The children whose work the new base had already, and those whose work no longer fitted and is being landed again. */
  upstream: string[];
  mending: string[];
}

/** Rebuilds a branch wholly, or throws and leaves it as it was. Gives nothing if it `mustBeMerged` and is not. */
export function rebuildBranch(request: RebuildRequest): Promise<Rebuilt | undefined> {
  const { core, worktree, env, scope } = request.site;
  const [{ repository }, { branch }] = [worktree, request.terms];
  const top = usersCheckoutOf(core, worktree);
  const git = Git.in(top, env, scope.signal);
  const checkout = async (): Promise<string> =>
    (await exclusively(repository, () => checkoutWith(git, `refs/heads/${branch}`))) ?? top;

  return mergeQueue(core).between(lineOf(repository, branch), async () => {
    await settleMoves(core, await checkout(), env, branch);
    await settleRebuilds(core, env, { repository, branch });
    await reclaimFromAll(core, repository, branch);
    const notes: string[] = [];
    try {
      // A person may commit to the branch while the check runs. Then all is done again.
      for (;;) {
        const draft = await draftOf(request, git);
        const replayed = await passingChain(draft);
        if (!replayed) return undefined;
        const rebuilt = await moveTo(draft, replayed, await checkout(), notes);
        if (rebuilt) return rebuilt;
      }
    } finally {
      resumeRequests(core, env);
    }
  });
}

/** Gives nothing if the branch has moved meanwhile. */
async function moveTo(draft: Draft, replayed: Replayed, top: string, notes: string[]): Promise<Rebuilt | undefined> {
  const { request, core, git, branch, tip: from, base, start, commits, upstream, mending } = draft;
  const [{ worktree, env }, { address }] = [request.site, request];
  const [id, to] = [randomUUID().slice(0, 8), replayed.chain.at(-1)?.id ?? base];
  const effects = await effectsOf(draft, replayed);
  const oldTip = (await git.isAncestor(from, to)) ? undefined : `refs/brood-old/${id}`;
  const move = {
    top,
    branch,
    from,
    to,
    rebuilding: start ? reflogEntryFor(start) : request.behind ? "brood pr" : "brood drop",
  };
  const leaving = effects.flatMap((effect) => (effect.leaving ? effect.child : []));
  for (const child of leaving) requireEnded(core, child);
  for (const child of leaving) notes.push(...(await vacate(core, child, env)));

  const moved = await commitRebuild(core, { id, repository: worktree.repository, move, effects, oldTip, address }, env);
  if (moved.state === "overtaken") return undefined;
  if (moved.state === "conflict")
    throw new BroodError(
      "refused",
      `That would overwrite your uncommitted work in ${printable(someOf(moved.files, 5))}. Commit or stash it first.`,
    );
  const there = commits.filter((commit) => upstream.has(commit.id) || replayed.spent.includes(commit));
  const reverted = replayed.chain.filter(({ isRevert }) => isRevert).length;
  return {
    branch,
    from,
    oldTip,
    reverted,
    notes,
    upstream: [...new Set(there.flatMap(({ child }) => child ?? []))],
    mending: [...mending],
  };
}

function requireEnded(core: Core, child: string): void {
  if (core.life.live.has(child) || requestedMerge(core, child))
    throw new BroodError("refused", `${child} is at work. Wait for it, or cancel it, and run this again.`);
}

/** Frees a child's worktree for the work that leaves the branch. */
async function vacate(core: Core, child: string, env: Environment): Promise<string[]> {
  const worktree = requireWorktree(core, child);
  const notes = worktree.stage ? await moveWorkToBranch(core, worktree, env) : [];
  if (!requireWorktree(core, child).stage) return notes;
  throw new BroodError(
    "refused",
    `${child} has files in ${worktree.path} that git cannot keep. Move them away, and run this again.`,
  );
}
