import pMap from "p-map";
import type { Call, Core } from "../features/feature.js";
import { messageOf } from "../lifecycle/index.js";
import type { Merge, MergeResult } from "../records.js";
import { Git } from "../system/git.js";
import { type Change, changeIn, requireWorktree } from "../worktrees/index.js";
import type { Attempt, Finding, Gate } from "./gate.js";
import { heldBy, mergeOf, withWarnings } from "./merge-record.js";
import { GATES, objectionIn, standingVerdict } from "./pipeline.js";
import { type Candidate, resultWithoutQueue } from "./queue/candidate.js";
import type { Terms } from "./queue/entries.js";
import { unresolved } from "./queue/mend.js";
import { mergeQueue } from "./queue/queue.js";
import { withoutKnownSecrets } from "./secrets.js";

export type Trial = { child: string; terms: Terms };

/**
 * By child, how merging it would go. Nothing is stored and no agent is started, so the child's own gates give
 * only their stored verdicts, and what they find without running anything. The branch's check is run.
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
    const attempt = { core, child, env, terms, scope: core.scope };
    const worktree = requireWorktree(core, child);
    const change = await changeIn(core, worktree, env).catch(
      (error: unknown) => void answer({ state: "refused", reason: messageOf(error) }),
    );
    for (const gate of change && !isForced ? GATES.slice(0, -1) : []) {
      if (gate.termsOf(attempt) === undefined) continue;
      const verdict = standingVerdict(attempt, gate, change);
      const finding = verdict ? objectionIn(verdict) : await atOnce(attempt, gate, change);
      if (finding?.state === "failed") answer(heldBy(gate, await withoutKnownSecrets(attempt, finding)));
      if (finding?.state === "held") warnings.push(`Its ${gate.name} gate has yet to judge this work.`);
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

async function atOnce(attempt: Attempt, gate: Gate, change: Change | undefined): Promise<Finding | undefined> {
  const later = async (): Promise<Finding> => ({ state: "held" });
  return gate.isForLanding ? gate.judge(attempt, change, later) : later();
}
