import { type Core, changeOptions } from "../features/feature.js";
import { hasUnapprovedCommands } from "../features/permissions/index.js";
import { GATES, requestMerge, stopAttempt } from "../landing/index.js";
import { askedTerms, entryOf, forgetEntry, isOpen, updateEntry } from "../landing/queue/entries.js";
import type { Actor, Spec } from "../lifecycle/index.js";
import { worktreeOf } from "../worktrees/index.js";
import { trackTask } from "./progress.js";

/**
 * For a task that is done or live, and is given again: its work meets the gates that it had and any that are given now,
 * and with `--merge` it lands on these terms. Gives a note if that cannot be.
 */
export function landAsAskedNow(core: Core, id: string, spec: Spec, { address, env = process.env }: Actor): string[] {
  const terms = askedTerms({ spec });
  const worktree = worktreeOf(core, id);
  const isLive = core.life.live.has(id);
  if (!worktree) return terms ? [`${id} was started without a worktree, so it has nothing to merge.`] : [];
  if (hasUnapprovedCommands({ spec })) return [`${id} is not merged, since its check has not been approved.`];
  if (!isLive && !worktree.stage) return [];
  const before = JSON.stringify(core.life.child(id).spec.options);
  const ofGates = new Set([
    "landing",
    "mayWeaken",
    "planEntry",
    "repairs",
    ...GATES.flatMap(({ options = {} }) => Object.keys(options)),
  ]);
  const given = Object.entries(spec.options).filter(([name, value]) => ofGates.has(name) && value !== undefined);
  changeOptions(core.life, id, Object.fromEntries(given));
  if (isOpen(entryOf(core, id))) {
    if (JSON.stringify(core.life.child(id).spec.options) === before) return [];
    if (terms) updateEntry(core, id, { terms });
    stopAttempt(core, id, "it was given again with other options while it was in the queue");
  } else if (terms && isLive) forgetEntry(core, id);
  else if (terms) void Promise.allSettled([requestMerge(core, { child: id, terms, address, resolve: true }, env)]);
  trackTask(core, id);
  return [];
}
