// What `brood merge`, the library and the dashboard ask for.

import pMap from "p-map";
import { z } from "zod";
import type { Call, Core } from "../features/feature.js";
import { text } from "../features/feature.js";
import { BroodError, bringEnvironment, type ChildRow, isLive, messageOf } from "../lifecycle/index.js";
import type { Merge, MergeResult } from "../records.js";
import { Git } from "../system/git.js";
import {
  changeIn,
  occupants,
  relocate,
  requireBranchName,
  sourceOf,
  type Worktree,
  worktreeOf,
} from "../worktrees/index.js";
import { checkTerms } from "./checks/folder.js";
import { dryRun, type Trial } from "./dry-run.js";
import { mergeOf } from "./merge-record.js";
import { requestedMerge, requestMerge } from "./on-request.js";
import { MOVED_ON, wasKeptOut } from "./pipeline.js";
import { landedCommits } from "./queue/commits.js";
import { entryOf, isDropped, isOpen, openEntry, type Terms, termsOf } from "./queue/entries.js";
import { settingsOf } from "./settings.js";

export const mergeInput = z.strictObject({
  into: z.string().optional(),
  /** An empty one overrides the setting. */
  check: z.string().optional(),
  message: text.optional(),
  resolve: z.boolean().optional(),
  force: z.boolean().optional(),
  verify: z.boolean().optional(),
  dryRun: z.boolean().optional(),
  /** By child, the change and the terms that a person was shown. If those are others by now, it is not merged. */
  seen: z
    .record(
      z.string(),
      z.strictObject({ tree: z.string().optional(), branch: z.string(), check: z.string().optional() }),
    )
    .optional(),
});

type MergeRequest = z.output<typeof mergeInput>;

/** Git is asked about this many children at once. */
const WIDTH = 16;

/**
 * Puts the children's work in the queue, all in one step, and gives what will come of each, in order. One that is not
 * `named` is skipped unless it completed, but is later merged on these terms too.
 */
export async function mergeChildren(
  call: Call & Core,
  children: string[],
  named: ReadonlySet<string>,
  request: MergeRequest,
): Promise<(Merge | Promise<Merge>)[]> {
  const { life, env = process.env } = call;
  const { into, resolve, force } = request;
  const { address, child: agent } = call.actor();
  if ((force || request.verify === false) && agent)
    throw new BroodError("refused", "Only a person overrules a gate, never an agent.");
  if (into !== undefined) requireBranchName(into);

  const findBranch = branchFinder(call);
  const plan = (child: string): Promise<Terms | string | undefined> =>
    termsFor(call, child, request, findBranch)
      .then(async (terms) => ((await isAsSeen(call, child, terms, request)) ? terms : MOVED_ON))
      .catch(messageOf);
  const planned = await pMap(children, plan, { concurrency: WIDTH });
  const trials: Trial[] = [];
  const results = children.map((child, at): Merge | Promise<Merge> | undefined => {
    const terms = planned[at];
    const heading = mergeOf(life, child, { ...request, branch: typeof terms === "object" ? terms.branch : into });
    const answer = (result: MergeResult): Merge => ({ ...heading, ...result });
    const first = request.dryRun ? undefined : (requestedMerge(call, child) ?? mendUnderWay(call, child, heading));
    const skipped = first || named.has(child) ? undefined : whySkipped(call, life.child(child), request);
    if (skipped && typeof terms === "object" && !request.dryRun) rememberTerms(call, child, terms);
    if (skipped) return answer({ state: "skipped", reason: skipped });
    if (terms === undefined) return answer({ state: "unchanged" });
    if (typeof terms === "string") return answer({ state: "refused", reason: terms });
    const { after } = entryOf(call, child) ?? {};
    const reason = first
      ? whyNotJoined(termsOf(call, child), terms)
      : (whyOccupied(call, child) ?? whyTooEarly(call, after, named));
    if (reason) return answer({ state: "refused", reason });
    if (request.dryRun) return void trials.push({ child, terms });
    return (
      first ??
      requestMerge(call, { child, terms, address, resolve, force, after, seen: request.seen?.[child]?.tree }, env)
    );
  });
  const tried = await dryRun(call, trials, force);
  return results.map((result, at) => result ?? (tried.get(children[at] ?? "") as Merge));
}

/** The terms on which a merge of this child would land now, unless its checkout is on no branch. */
export function termsIfMerged(call: Call & Core, child: string): Promise<Terms | undefined> {
  return termsFor(call, child, {}, branchFinder(call)).catch(() => undefined);
}

async function isAsSeen(
  call: Call & Core,
  child: string,
  terms: Terms | undefined,
  { seen: all }: MergeRequest,
): Promise<boolean> {
  const [seen, worktree] = [all?.[child], worktreeOf(call, child)];
  if (!seen || !worktree || !terms) return true;
  const change = await changeIn(call, worktree, call.env ?? process.env);
  return seen.tree === change?.tree && seen.branch === terms.branch && (seen.check ?? "") === (terms.check ?? "");
}

/** What is not given now is as it was last asked for, or else the branch that the child began on and the setting. */
async function termsFor(
  call: Call & Core,
  child: string,
  { into, check, message, verify }: MergeRequest,
  findBranch: ReturnType<typeof branchFinder>,
): Promise<Terms | undefined> {
  const { env = process.env } = call;
  const stored = worktreeOf(call, child);
  if (!stored) return undefined;
  const worktree = await relocate(call, stored, call.cwd, env);
  const earlier = termsOf(call, child);
  const given = into ?? (earlier?.named ? earlier.branch : undefined);
  return {
    branch: given ?? (await findBranch(worktree, earlier?.branch ?? worktree.beganOn)),
    named: given !== undefined,
    ...(check === undefined && earlier?.check !== undefined
      ? { check: earlier.check, folder: earlier.folder }
      : await checkTerms(call, worktree, env, settingsOf(call, worktree, env), check, call.cwd)),
    message: message ?? earlier?.message,
    skipsHooks: verify === false || earlier?.skipsHooks,
  };
}

/** Finds the preferred branch if that is still there, or else the one that the source is on. Git is asked once for each. */
function branchFinder(call: Call & Core): (worktree: Worktree, preferred: string | undefined) => Promise<string> {
  const found = new Map<string, Promise<string>>();
  async function find(top: string, preferred: string | undefined): Promise<string> {
    const git = Git.in(top, call.env ?? process.env);
    const branch = preferred && (await git.tipOf(preferred)) ? preferred : await git.currentBranch();
    if (branch) return branch;
    throw new Error(`${top} is on no branch, so the work could be lost; finish the rebase, or switch to one`);
  }
  return (worktree, preferred) => {
    const top = sourceOf(call, worktree);
    const key = JSON.stringify([top, preferred]);
    return found.get(key) ?? (found.set(key, find(top, preferred)).get(key) as Promise<string>);
  };
}

function whySkipped(core: Core, { id, state }: ChildRow, { resolve, force }: MergeRequest): string | undefined {
  if (state === "completed") return undefined;
  if (!isLive(state) && !worktreeOf(core, id)?.stage && landedCommits(core, id).length > 0) return undefined;
  if ((resolve || force) && wasKeptOut(core, id)) return undefined;
  return isLive(state) ? "it is still live" : state === "failed" ? "it failed" : "it was cancelled";
}

/** Terms that a child was started with, or is being merged on, stay as they are while it is at work. */
function rememberTerms(core: Core, child: string, terms: Terms): void {
  const entry = entryOf(core, child);
  if (isOpen(entry) || (core.life.live.has(child) && termsOf(core, child))) return;
  openEntry(core, { ...entry, child, terms, state: "closed" });
}

/** A second caller joins a merge that is under way, if that does what it asks. */
function whyNotJoined(first: Terms | undefined, second: Terms): string | undefined {
  const serves = first?.branch === second.branch && (first.check === second.check || !second.check);
  return serves ? undefined : `it is already in the queue for ${first?.branch}, on other terms; wait for that`;
}

/** Work that was dropped along with an earlier task is put back only with that one, or after it. */
function whyTooEarly(core: Core, after: string[] | undefined, named: ReadonlySet<string>): string | undefined {
  const earlier = after?.find((other) => !named.has(other) && isDropped(core, other));
  return earlier && `it comes after ${earlier}, which was dropped; merge that first`;
}

function whyOccupied(core: Core, child: string): string | undefined {
  const worktree = worktreeOf(core, child);
  const live = worktree && occupants(core, worktree)[0]?.child.id;
  if (!live) return undefined;
  return `${live === child ? "it is still live" : `${live} is still live in its worktree`}; wait for it, or cancel it`;
}

/** The result of a mend that goes on after a restart, which has cut it off from the request that began it. */
function mendUnderWay(call: Call & Core, child: string, heading: Pick<Merge, "child">): Promise<Merge> | undefined {
  const run = entryOf(call, child)?.isMending ? call.life.live.get(child) : undefined;
  if (run) bringEnvironment(call.life, run.child.root, call.actor());
  const unmended: Merge = { ...heading, state: "refused", reason: "its run to mend the work did not complete" };
  return run?.ended.then(() => run.row.extras?.merge ?? unmended);
}
