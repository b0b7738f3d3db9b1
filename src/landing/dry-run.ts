import pMap from "p-map";
import type { Call, Core } from "../features/feature.js";
import { messageOf } from "../lifecycle/index.js";
import type { Merge, MergeResult } from "../records.js";
import { Git } from "../system/git.js";
import { changeIn, requireWorktree } from "../worktrees/index.js";
import { heldBy, mergeOf, withWarnings } from "./merge-record.js";
import { GATES, objectionIn, standingVerdict } from "./pipeline.js";
import { type Candidate, resultWithoutQueue } from "./queue/candidate.js";
import type { Terms } from "./queue/entries.js";
import { unresolved } from "./queue/mend.js";
import { mergeQueue } from "./queue/queue.js";

export type Trial = { child: string; terms: Terms };

/**
 * By child, how merging it would go. Nothing is stored and no agent is started, so of the child's own gates only the
 * stored verdicts count. The branch's check is run.
 */
export async function dryRun(core: Call & Core, trials: Trial[], isForced = false): Promise<Map<string, Merge>> {
  const { env = process.env } = core;
  const results = new Map<string, Merge>();

  async function candidateOf({ child, terms }: Trial): Promise<Candidate[]> {
    const warnings: string[] = [];
    const answer = (result: MergeResult): void => {
      const merge: Merge = { ...mergeOf(core.life, child, { ...terms, dryRun: true }), ...result };
      if (!results.has(child)) results.set(child, withWarnings(merge, warnings));
    };
    const attempt = { core, child, env, scope: core.scope };
    const worktree = requireWorktree(core, child);
    const change = await changeIn(core, worktree, env).catch(
      (error: unknown) => void answer({ state: "refused", reason: messageOf(error) }),
    );
    for (const gate of change && !isForced ? GATES.slice(0, -1) : []) {
      const verdict = standingVerdict(attempt, gate, change);
      const objection = objectionIn(verdict);
      if (objection) answer(heldBy(gate, objection));
      if (!verdict && gate.termsOf(attempt) !== undefined)
        warnings.push(`Its ${gate.name} has yet to judge this work.`);
    }
    const result = resultWithoutQueue(change);
    if (result) answer(result);
    const files =
      change && !isForced ? await unresolved(Git.ofRepository(worktree.repository, env), worktree, change) : [];
    if (files[0]) answer({ state: "conflict", with: "commits", files });
    const isOpen = (): boolean => !results.has(child);
    return change ? [{ author: core.life.child(child), worktree, terms, change, env, isOpen, answer }] : [];
  }

  await mergeQueue(core).tryOut((await pMap(trials, candidateOf, { concurrency: 16 })).flat());
  return results;
}
