import type { Processes } from "../agents/process/processes.js";
import { type Command, type Finished, runScript } from "../agents/process/shell-script.js";
import type { Lifecycle, Run } from "../lifecycle/index.js";
import { optionsOf } from "./options.js";

/** Runs a user's command for a run, and leaves none of its processes. It is ended if it stalls as an agent would. */
export function runCommand(life: Lifecycle, run: Run, processes: Processes, command: Command): Promise<Finished> {
  const { stallTimeout } = optionsOf<{ stallTimeout: number }>(life.child(run.child.id));
  const env = { ...(run.env ?? process.env), ...command.env };
  return runScript({ processes, scope: run.scope, clock: life.clock, silence: stallTimeout }, { ...command, env });
}
