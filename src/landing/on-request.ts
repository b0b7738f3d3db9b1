// The attempt that a merge of an ended child begins.

import pLimit from "p-limit";
import { lastRun } from "../features/children.js";
import { type Core, perSupervisor } from "../features/feature.js";
import { type Environment, messageOf, type Run, reportId, send, spend, unlessHalted } from "../lifecycle/index.js";
import type { Merge } from "../records.js";
import { occupants, removeIfUnchanged, type Worktree, withLock, worktreeOf } from "../worktrees/index.js";
import { carryOut, STOP_LIMIT, stopAttempt, whyStopped } from "./attempts.js";
import type { Attempt } from "./gate.js";
import { closeEntry, heldBy, mergeOf, withWarnings } from "./merge-record.js";
import { type Author, runPipeline } from "./pipeline.js";
import { landedCommits } from "./queue/commits.js";
import { type Entry, entryOf, isAtWork, type NewEntry, openEntries, openEntry, updateEntry } from "./queue/entries.js";
import { keepFirstAnswer } from "./queue/message.js";
import { mergeQueue } from "./queue/queue.js";

/** An ended child holds no slot, so this bounds how many checks and reviews run at once for such children. */
const MOST_GATES = 4;
/** Git removes one worktree of a repository at a time. With few at once, the next are read while it does. */
const MOST_REMOVALS = 16;

const requestsOf = perSupervisor(({ scope }) => {
  const results = new Map<string, Promise<Merge>>();
  scope.defer(() => Promise.allSettled(results.values()), STOP_LIMIT);
  return { results, limit: pLimit(MOST_GATES), removing: pLimit(MOST_REMOVALS) };
});

/** Puts an ended child's work through the gates and the queue, and gives how that ended, after any mending. */
export function requestMerge(core: Core, request: Omit<NewEntry, "state">, env: Environment): Promise<Merge> {
  return follow(core, openEntry(core, { ...request, state: "asked" }), env);
}

/** The result of the merge that was asked for this child, while that is under way. */
export function requestedMerge(core: Core, child: string): Promise<Merge> | undefined {
  return requestsOf(core).results.get(child);
}

/** Takes these ended children's work out of the queue, and gives those that had any there, once that is done. */
export async function cancelMerges(core: Core, children: string[]): Promise<string[]> {
  const merging = children.filter((child) => requestedMerge(core, child) && !core.life.live.has(child));
  for (const child of merging) stopAttempt(core, child, "its merge was cancelled");
  await Promise.all(merging.map((child) => requestedMerge(core, child)));
  return merging;
}

export function isLanding(core: Core): boolean {
  return requestsOf(core).results.size > 0 || mergeQueue(core).isBusy;
}

/** Goes on with the entries that nobody follows: those that a rebuild has made, or that a supervisor which died has left. */
export function resumeRequests(core: Core, env: Environment = process.env): void {
  for (const entry of openEntries(core)) {
    const isFollowed = core.life.live.has(entry.child) || requestedMerge(core, entry.child);
    if (!isFollowed) void Promise.allSettled([follow(core, entry, env)]);
  }
}

function follow(core: Core, entry: Entry, env: Environment): Promise<Merge> {
  const { results } = requestsOf(core);
  const attempt: Attempt = { core, child: entry.child, env, scope: core.scope.nest() };
  const result = carryOut(attempt, () => judge(attempt, entry))
    .then(({ merge, mend }) => (mend ? afterMend(core, entry, mend, merge) : merge))
    .finally(() => {
      if (results.get(entry.child) === result) results.delete(entry.child);
      core.life.changes.announce("tree");
    });
  results.set(entry.child, result);
  return result;
}

/** With `resolve`, an objection begins a run of the author's, and that run lands the work itself. */
async function judge(attempt: Attempt, entry: Entry): Promise<{ merge: Merge; mend?: Run }> {
  const { core, child, env, scope } = attempt;
  const { life } = core;
  const { address = "caller:user", resolve = false, force, terms } = entry;
  const heading = mergeOf(life, child, terms);
  let [merge, mend]: [Merge?, Run?] = [];
  const author: Author = {
    mayMend: resolve,
    isForced: force,
    seen: entry.state === "asked" ? entry.seen : undefined,
    isBusy: () => false,
    schedule(gate) {
      // The other children of its batch do not wait for a check or a review.
      updateEntry(core, child, { state: "judging" });
      mergeQueue(core).wake(entry);
      return requestsOf(core).limit(async () => (scope.signal.aborted ? { state: "held" } : gate()));
    },
    async ask(text, gate, objection) {
      const earlier = lastRun(life, life.child(child));
      author.keepOut(gate, objection);
      mend = (await send(life, child, { type: "prompt", text, automatic: true }, "background", { address, env })).run;
      if (earlier) keepFirstAnswer(life, mend, earlier, true);
      updateEntry(core, child, { isMending: true });
    },
    keepOut(gate, objection) {
      merge = entryOf(core, child)?.merge ?? { ...heading, ...heldBy(gate, objection) };
    },
  };

  const failure = await requeueUnlanded(attempt, entry)
    .then(() => runPipeline(attempt, author))
    .then(() => undefined, messageOf);
  const reason = scope.signal.aborted || !failure ? whyStopped(attempt) : failure;
  const found = merge ?? entryOf(core, child)?.merge;
  const warnings = found && failure ? [`It could not be asked to mend that: ${failure}`] : [];
  const final = await tidied(attempt, withWarnings(found ?? { ...heading, state: "refused", reason }, warnings));
  unlessHalted(life, () => closeEntry(core, child, final));
  mergeQueue(core).wake(entry);
  return { merge: final, mend };
}

/** Work that was taken off its branch has passed the child's own gates, so it goes straight to the queue. */
async function requeueUnlanded({ core, child, scope }: Attempt, entry: Entry): Promise<void> {
  const { state, after = [] } = entry;
  const { unlanded: change } = worktreeOf(core, child) ?? {};
  if (!change || state === "queued" || state === "answered") return;
  if (after.length > 0) {
    // Its line must not wait for it, and the others may be asked for in the same step.
    updateEntry(core, child, { state: "judging" });
    mergeQueue(core).wake(entry);
    await core.database.saved();
  }
  await core.life.changes.until("tree", () => !after.some((other) => isAtWork(core, other)) || undefined, scope.signal);
  const missing = after.find((other) => worktreeOf(core, other)?.stage && landedCommits(core, other).length === 0);
  if (missing) throw new Error(`it comes after ${missing}, which is not back on the branch; merge that first`);
  updateEntry(core, child, { state: "queued", change });
}

/** Removes a worktree whose work is on the branch, unless someone has written there since or is at work there. */
async function tidied({ core, child, env }: Attempt, merge: Merge): Promise<Merge> {
  const worktree = worktreeOf(core, child);
  if (!worktree || (merge.state !== "merged" && merge.state !== "unchanged")) return merge;
  const remove = async (now: Worktree): Promise<string[]> =>
    occupants(core, now).length > 0 ? [] : (await removeIfUnchanged(core, now, env)).warnings;
  const warnings = await requestsOf(core)
    .removing(() => withLock(core, worktree, remove))
    .catch((error: unknown) => [`Its worktree could not be removed: ${messageOf(error)}`]);
  const isUnfinished =
    merge.state === "merged" && ["failed", "cancelled"].includes(core.life.store.child(child)?.state ?? "");
  return withWarnings(merge, [...(isUnfinished ? ["Its last run did not complete."] : []), ...warnings]);
}

async function afterMend({ life }: Core, { child, address }: Entry, mend: Run, before: Merge): Promise<Merge> {
  await mend.ended;
  const { outcome, extras: { merge = before } = {}, number } = mend.row;
  if (outcome?.state === "failed")
    return withWarnings(merge, [`Its run to mend that failed: ${outcome.error.message}`]);
  if (outcome?.state !== "completed") return withWarnings(merge, ["Its run to mend that was cancelled."]);
  // The record says all that the report would tell the one who asked.
  const report = life.store.item(reportId({ child, run: number }));
  if (merge.state === "merged" && report && report.to === address && report.state === "unread")
    spend(life.store, report);
  return merge;
}
