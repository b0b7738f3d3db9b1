import type { Command } from "commander";
import { findHome } from "../../../config/home.js";
import { findDaemon, stopDaemon } from "../../../supervisor/daemon/control.js";
import { examples, type JsonOption, jsonOption } from "../options.js";
import { print, printJson } from "../output.js";

export function addDaemon(program: Command): void {
  const daemon = program
    .command("daemon")
    .summary("look at or stop the daemon")
    .description("The daemon starts when a command needs it, and exits when it has nothing to do.")
    .addHelpText("after", examples("brood daemon status"));
  daemon
    .command("status")
    .description("Say whether the daemon is running, without starting it.")
    .addOption(jsonOption())
    .addHelpText("after", examples("brood daemon status --json"))
    .action(status);
  daemon
    .command("stop")
    .description("Cancel every live run, and return when the daemon is gone.")
    .addOption(jsonOption())
    .addHelpText("after", examples("brood daemon stop"))
    .action(stop);
}

async function status({ json }: JsonOption): Promise<void> {
  const home = findHome(process.env);
  const found = await findDaemon(home);
  if (json) await printJson([{ running: found !== undefined, pid: found?.pid }]);
  else await print(found ? `Running: pid ${found.pid}, broodkit ${found.version}, in ${home}` : "Not running.");
}

async function stop({ json }: JsonOption): Promise<void> {
  const stopped = await stopDaemon(findHome(process.env));
  await (json ? printJson([{ running: false }]) : print(stopped ? `Stopped pid ${stopped.pid}.` : "Not running."));
}
