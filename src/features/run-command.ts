import { type Command, type Finished, runScript } from "../system/shell-script.js";
import { environmentIn, originalOf, worktreeAround } from "../worktrees/index.js";
import { type Core, type ForChild, optionsOf } from "./feature.js";
import { confinementOf } from "./sandbox/index.js";

/** Runs a user's command for a child, and leaves none of its processes. It is confined, and may stall, as its agent. */
export async function runCommand(core: Core, on: ForChild, command: Command): Promise<Finished> {
  const { life, processes } = core;
  const { child: id, scope, run } = on;
  const around = worktreeAround(core, command.cwd);
  const checkouts = around ? [around.source, originalOf(core, around.source)] : [];
  const env = around ? await environmentIn(around.path, checkouts, on.env, scope) : on.env;
  const child = life.child(id);
  const { stallTimeout: silence } = optionsOf<{ stallTimeout: number }>(child);
  const confine = confinementOf(core, [child], (warning) => run?.warn(warning));
  return runScript({ processes, scope, clock: life.clock, silence, confine }, { ...command, env });
}
