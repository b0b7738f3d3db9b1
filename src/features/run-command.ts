import { type Command, type Finished, runScript } from "../system/shell-script.js";
import { type Core, type ForChild, optionsOf } from "./feature.js";
import { confinementOf } from "./sandbox/index.js";

/** Runs a user's command for a child, and leaves none of its processes. It is confined, and may stall, as its agent. */
export function runCommand(core: Core, { child: id, env, scope, run }: ForChild, command: Command): Promise<Finished> {
  const { life, processes } = core;
  const child = life.child(id);
  const { stallTimeout: silence } = optionsOf<{ stallTimeout: number }>(child);
  const confine = confinementOf(core, [child], (warning) => run?.warn(warning));
  return runScript({ processes, scope, clock: life.clock, silence, confine }, { ...command, env });
}
