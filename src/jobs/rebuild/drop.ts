import type { Call, Core } from "../../features/feature.js";
import { isAtWork, isDropped, landedCommits, openEntry, type Terms, termsOf } from "../../landing/index.js";
import { BroodError, type ChildRow } from "../../lifecycle/index.js";
import { relocate, requireWorktree } from "../../worktrees/index.js";
import { cancelBlocked, noteOnReports, trackTask } from "../progress.js";
import { dependentsFinder, keysOf, notesOn, rebuildFor } from "./request.js";

/** The children that were dropped, and those whose work is being landed again. */
export type Dropped = { children: string[]; mending: string[]; notes: string[] };

const BY_NAME = "A person dropped it.";

/** The children whose landed work goes with that of these, since they come after them, each with the reason. */
export function landedAfter(core: Core, named: string[]): Map<string, string> {
  const dependentsOf = dependentsFinder(core);
  const later = new Map<string, string>();
  for (const first of named) {
    for (const child of dependentsOf(first).filter((each) => !named.includes(each) && !later.has(each))) {
      if (landedCommits(core, child).length > 0)
        later.set(child, `It comes after ${keysOf(core, [first])}, which was dropped.`);
      else requireEnded(core, child);
    }
  }
  return later;
}

/** Takes the work of these children, and of those that come after them, off their branches. It stays theirs. */
export async function dropTasks(call: Call & Core, given: ChildRow[]): Promise<Dropped> {
  const named = [...new Set(given.map(({ id }) => id))].filter((id) => !isDropped(call, id));
  const reasons = new Map([...named.map((id): [string, string] => [id, BY_NAME]), ...landedAfter(call, named)]);
  const byBranch = new Map<string, Map<string, string>>();
  const unlanded = named.filter((id) => landedCommits(call, id).length === 0);
  for (const [child, reason] of reasons) {
    requireEnded(call, child);
    const { repository } = requireWorktree(call, child);
    const branches = [...new Set(landedCommits(call, child).map(({ branch }) => branch))];
    if (!termsOf(call, child) && branches.length === 0)
      throw new BroodError(
        "usage",
        `${child} was never to land, so there is nothing to drop. \`brood prune --discard ${child}\` removes its work.`,
      );
    if (branches.length === 0) continue;

    if (branches.length > 1)
      throw new BroodError("refused", `${child} has landed on several branches. Use \`git revert\` on each.`);
    const key = JSON.stringify([repository, branches[0]]);
    byBranch.set(key, (byBranch.get(key) ?? new Map()).set(child, reason));
  }

  const dropped: Dropped = { children: [...reasons.keys()], mending: [], notes: [] };
  for (const drop of byBranch.values()) await takeOffBranch(call, drop, dropped);
  for (const child of unlanded) {
    cancelBlocked(call, [child]);
    openEntry(call, { child, terms: termsOf(call, child) as Terms, state: "closed", dropped: BY_NAME });
    noteOnReports(call, child);
    trackTask(call, child);
  }
  return dropped;
}

async function takeOffBranch(call: Call & Core, drop: Map<string, string>, { mending, notes }: Dropped): Promise<void> {
  const [first = ""] = drop.keys();
  const worktree = await relocate(call, requireWorktree(call, first), call.cwd, call.env ?? process.env);
  const { branch = "" } = landedCommits(call, first)[0] ?? {};

  const terms = { ...termsOf(call, first), branch };
  const rebuilt = await rebuildFor(call, { author: call.life.child(first), worktree, terms, drop });
  if (!rebuilt) return;
  const how = rebuilt.reverted > 0 ? `${branch} has reverts of` : `${branch} is rebuilt without`;
  notes.push(`${how} ${keysOf(call, [...drop.keys()])}.`, ...notesOn(call, rebuilt));
  mending.push(...rebuilt.mending);
}

function requireEnded(core: Core, child: string): void {
  if (!isAtWork(core, child)) return;
  throw new BroodError(
    "refused",
    `${keysOf(core, [child])} has not ended. Wait for it, or run \`brood cancel ${child}\`. Nothing was dropped.`,
  );
}
