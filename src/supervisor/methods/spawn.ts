import type { Placed } from "../../features/feature.js";
import { type Child, spawn as spawnChild } from "../../lifecycle/index.js";
import { method, type OwnCall } from "../call.js";
import { spawnInput } from "../run-options.js";

export interface Started {
  child: Child;
  /** The prompt's id, by which `wait` finds the run that carries it. */
  prompt?: string;
  /** Or that run, if a key has found one that began earlier. */
  run?: number;
  /** Where the transcript stood before it, for `read`. */
  position: number;
  /** Whether this call started a foreground run, and so may wait with `foreground`. */
  foreground: boolean;
  /** What the person should be told, such as a setting that was not honoured. */
  notes: string[];
}

export const spawn = method({
  input: spawnInput,
  access: "tree",
  route: "start",
  async handle(call, request) {
    const planned = (await call.prepareSpawn(request))();
    for (const hook of call.hooks) {
      const placed = hook.place?.(call, planned, request);
      if (placed) return started(call, await placed);
    }
    const { child, prompt, by, notes } = planned;
    return started(call, { prompted: spawnChild(call.life, child, prompt, by), notes });
  },
});

export function started({ life, caller, view }: OwnCall, placed: Placed): Started {
  const { notes } = placed;
  if ("child" in placed) {
    const { child, run, prompt } = placed;
    return { child: view(child), run, prompt, position: life.store.lastPosition(child), foreground: false, notes };
  }
  const { run, item, position, foreground } = placed.prompted;
  if (foreground) caller.holdInForeground(run);
  return { child: view(run.child.id), prompt: item.id, position, foreground, notes };
}
