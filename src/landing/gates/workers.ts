import { type Core, optionsOf } from "../../features/feature.js";
import { addressOf, someOf } from "../../lifecycle/index.js";
import { isLeft } from "../../records.js";
import { type Worktree, worktreeOf } from "../../worktrees/index.js";
import { defineGate } from "../gate.js";
import { entryOf } from "../queue/entries.js";

/** Keeps work that is to land from leaving behind what the child's own children have done in their worktrees. */
export const workersGate = defineGate({
  name: "workers",
  failure: "check",
  isAlwaysRun: true,
  hooks: (core) => ({
    configureSession({ child }, { tools, readOnly }) {
      const mayEdit = !readOnly || optionsOf<{ coordinator?: boolean }>(child).coordinator;
      if (tools.has("delegation") && mayEdit && worktreeOf(core, child.id)) tools.add("merging");
    },
  }),
  isForLanding: true,
  termsOf: ({ core, child }) => (worktreesBelow(core, child)[0] ? JSON.stringify(stranded(core, child)) : undefined),
  tries: () => 3,
  order: () => "Call merge_agents: name in `ids` those whose work belongs in yours, and in `leave` any that does not.",
  async judge({ core, child }) {
    const ids = stranded(core, child);
    if (ids.length === 0) return { state: "passed" };
    const summary = `The work of ${someOf(ids, 20)} is in worktrees of their own, and has not been merged.`;
    return { state: "failed", summary, details: "" };
  },
});

function worktreesBelow(core: Core, parent: string): Worktree[] {
  const children = core.life.store.children({ reportsTo: addressOf(parent) });
  return children.flatMap(({ id }) => worktreeOf(core, id) ?? []).filter(({ disposable }) => !disposable);
}

/** The ended children with work that is neither merged nor set aside. To cancel one is to set it aside. */
function stranded(core: Core, parent: string): string[] {
  const withWork = worktreesBelow(core, parent).filter(({ stage, isSetAside }) => stage && !isSetAside);
  return withWork.flatMap(({ owner }) => {
    const [{ state, run }, entry] = [core.life.child(owner), entryOf(core, owner)];
    // A worktree that holds only ignored files stays after its merge.
    const isMerged = entry?.run === run && entry.merge !== undefined && !isLeft(entry.merge);
    return (state === "completed" || state === "failed") && !isMerged ? owner : [];
  });
}
