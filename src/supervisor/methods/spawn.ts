import type { Placed } from "../../features/feature.js";
import { placeChild } from "../../jobs/index.js";
import type { Child } from "../../lifecycle/index.js";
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
  handle: async (call, request) => started(call, await placeChild(call, await call.prepareSpawn(request), request)),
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
