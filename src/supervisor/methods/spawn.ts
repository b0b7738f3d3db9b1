import { type Child, type Prompted, spawn as spawnChild } from "../../lifecycle/index.js";
import { method, type OwnCall } from "../call.js";
import { spawnInput } from "../run-options.js";

export interface Started {
  child: Child;
  /** The prompt's id, by which `wait` finds the run that carries it. */
  prompt: string;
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
    const { child, prompt, by, notes } = (await call.prepareSpawn(request))();
    return started(call, spawnChild(call.life, child, prompt, by), notes);
  },
});

export function started(
  { caller, view }: OwnCall,
  { run, item, position, foreground }: Prompted,
  notes: string[],
): Started {
  if (foreground) caller.holdInForeground(run);
  return { child: view(run.child.id), prompt: item.id, position, foreground, notes };
}
