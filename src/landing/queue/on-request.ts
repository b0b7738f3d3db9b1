import { z } from "zod";
import { type Call, type Core, optionsOf, perSupervisor } from "../../features/feature.js";
import { holdJob, jobOf } from "../../jobs/index.js";
import type { Actor, ChildRow, Environment, Merge } from "../../lifecycle/index.js";
import { messageOf, reportId, send, spend } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { findWorktree, sourceOf, worktreeOf } from "../../worktrees/index.js";
import type { MergeOptions, Terms, Verdict } from "./candidate.js";
import { whyUnavailable } from "./landing.js";
import { prepareMend } from "./mend.js";
import { currentBranch } from "./move.js";
import { mergeQueue, STOP_LIMIT } from "./queue.js";
import { headingOf } from "./verdict.js";

/** The merges of ended children that were asked for and have no verdict yet. A restart puts them back in the queue. */
export const MERGE_REQUESTS = "CREATE TABLE merge_requests (child TEXT NOT NULL UNIQUE, body TEXT NOT NULL)";

export type Wanted = Omit<Terms, "branch" | "named"> & { into?: string };

interface Stored {
  child: string;
  terms: Terms;
  /** Whose inbox asked. */
  address: Actor["address"];
}

const STORED = z.object({
  child: z.string(),
  terms: z.object({ branch: z.string(), check: z.string().optional(), message: z.string().optional() }),
  address: z.string(),
});

/** By child, so that a second caller joins the first. */
export const underWay = perSupervisor(({ scope }) => {
  const requests = new Map<string, { terms: Terms; merge: Promise<Merge> }>();
  scope.defer(() => Promise.allSettled([...requests.values()].map(({ merge }) => merge)), STOP_LIMIT);
  return requests;
});

/** Puts the children's work in the queue, all in one step, and gives their records in the same order. */
export async function mergeChildren(call: Call & Core, children: ChildRow[], wanted: Wanted): Promise<Merge[]> {
  const { life, env = process.env } = call;
  const { address } = call.actor();
  const branches = new Map<string, Promise<string | undefined>>();

  /** What is not given is as the child was started with, or else the checkout's branch and the setting's check. */
  async function termsFor(child: ChildRow): Promise<Terms> {
    const { into, check: given, ...rest } = wanted;
    const worktree = await findWorktree(call, child.id);
    const top = sourceOf(life, worktree);
    const own = optionsOf<MergeOptions>(child).mergeTerms;
    const named = into ?? (own?.named ? own.branch : undefined);
    if (!branches.has(top)) branches.set(top, currentBranch(Git.in(top, env)));
    const branch = named ?? (await branches.get(top));
    if (!branch)
      throw new Error(`${top} is on no branch, so the work could be lost; finish the rebase, or switch to one`);
    const check = given ?? own?.check ?? call.settings(`${top}/${worktree.folder}`, env).merge.check;
    return { ...rest, branch, named: named !== undefined, check: check?.trim() ? check : undefined };
  }

  const planned: (() => Promise<Merge>)[] = [];
  for (const child of children) {
    const heading = headingOf(life, child.id, { branch: wanted.into, dryRun: wanted.dryRun });
    const refused = (reason: string): Promise<Merge> => Promise.resolve({ ...heading, state: "refused", reason });
    if (!worktreeOf(child)) {
      planned.push(async () => ({ ...heading, state: "unchanged" }));
      continue;
    }
    const terms = await termsFor(child).catch(messageOf);
    planned.push(() => {
      if (typeof terms === "string") return refused(terms);
      const first = wanted.dryRun ? undefined : underWay(call).get(child.id);
      if (first && serves(first.terms, terms)) return first.merge;
      if (first) return refused(`it is already in the queue for ${first.terms.branch}, on other terms; wait for that`);
      const reason = whyUnavailable(life, { child: child.id, fromRun: false });
      return reason ? refused(reason) : request(call, { child: child.id, terms, address }, env);
    });
  }
  return Promise.all(planned.map((start) => start()));
}

/** Keeps the jobs of the stored requests from counting as over, until the function that this returns is called. */
export function holdRequestedJobs(core: Core): () => void {
  const releases = core.database.all<{ child: string }>("SELECT child FROM merge_requests").flatMap(({ child }) => {
    const row = core.life.store.child(child);
    const job = row && jobOf(row);
    return job === undefined ? [] : [holdJob(core, job)];
  });
  return () => {
    for (const release of releases) release();
  };
}

/** Puts back what a supervisor that died had in its queue. Environments are never stored, so it has this process's. */
export function resumeRequests(core: Core): void {
  const left = core.database.bodies<Stored>("merge_requests ORDER BY rowid");
  if (left.length > 0) core.database.write("DELETE FROM merge_requests");
  for (const stored of left) {
    if (STORED.safeParse(stored).success && worktreeOf(core.life.store.child(stored.child)))
      void Promise.allSettled([request(core, stored, process.env)]);
  }
}

/** Whether a merge that is under way does what a second caller asks: that branch, and the check if it has one. */
function serves(first: Terms, second: Terms): boolean {
  return first.branch === second.branch && first.check === (second.check ?? first.check);
}

async function request(core: Core, stored: Stored, env: Environment): Promise<Merge> {
  const { life, database } = core;
  const { child, terms } = stored;
  const { verdict } = mergeQueue(core).submit(child, terms, env, false);
  if (terms.dryRun) return (await verdict).merge;

  database.write("REPLACE INTO merge_requests VALUES (?, ?)", child, JSON.stringify(stored));
  const job = jobOf(life.child(child));
  const release = job === undefined ? undefined : holdJob(core, job);
  const merge = verdict
    .then((first) => afterVerdict(core, stored, first, env))
    .finally(() => {
      underWay(core).delete(child);
      database.write("DELETE FROM merge_requests WHERE child = ?", child);
      release?.();
      life.changes.announce("tree");
    });
  underWay(core).set(child, { terms, merge });
  return merge;
}

/** With `resolve`, the child gets a run to mend its work, which then lands it itself. */
async function afterVerdict(
  core: Core,
  { child, terms, address }: Stored,
  verdict: Verdict,
  env: Environment,
): Promise<Merge> {
  const { life, database } = core;
  const withWarning = (merge: Merge, warning: string): Merge => ({
    ...merge,
    warnings: [...(merge.warnings ?? []), warning],
  });
  try {
    if (!verdict.fault || whyUnavailable(life, { child, fromRun: false })) return verdict.merge;
    const text = await prepareMend(life, verdict, terms, 0, env);
    if (!text) return verdict.merge;
    const { run } = await send(life, child, { type: "prompt", text }, "background", { address, env });
    run.save({ merging: { terms, mends: 1 } });
    database.write("DELETE FROM merge_requests WHERE child = ?", child);
    await run.ended;
    const { outcome, extras: { merge = verdict.merge } = {}, number } = run.row;
    if (outcome?.state === "failed") return withWarning(merge, `Its run to mend that failed: ${outcome.error.message}`);
    if (outcome?.state !== "completed") return withWarning(merge, "Its run to mend that was cancelled.");
    // The record says all that its report would tell the one who asked.
    const report = life.store.item(reportId({ child, run: number }));
    if (merge.state === "merged" && report?.to === address && report.state === "unread") spend(life.store, report);
    return merge;
  } catch (error) {
    return withWarning(verdict.merge, `It could not be asked to mend that: ${messageOf(error)}`);
  }
}
