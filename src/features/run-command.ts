import type { Run } from "../lifecycle/index.js";
import { type Command, type Finished, runScript } from "../system/shell-script.js";
import { type Core, confinementOf, optionsOf } from "./feature.js";

/** Runs a user's command for a run, and leaves none of its processes. It is confined, and may stall, as its agent. */
export function runCommand(core: Core, run: Run, command: Command): Promise<Finished> {
  const { life, processes } = core;
  const child = life.child(run.child.id);
  const { stallTimeout: silence } = optionsOf<{ stallTimeout: number }>(child);
  const env = { ...(run.env ?? process.env), ...command.env };
  const confine = confinementOf(core, [child], (warning) => run.warn(warning));
  return runScript({ processes, scope: run.scope, clock: life.clock, silence, confine }, { ...command, env });
}
