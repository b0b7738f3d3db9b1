import { findHome } from "../../../config/home.js";
import { findDaemon, stopDaemon } from "../../../supervisor/daemon/control.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { print, printJson } from "../output.js";

const statusCommand = new BroodCommand("status")
  .description("Say whether the daemon is running, without starting it.")
  .json()
  .examples("brood daemon status --json")
  .action(async ({ json }: JsonOptions) => {
    const home = findHome(process.env);
    const found = await findDaemon(home);
    if (json) await printJson([{ running: found !== undefined, pid: found?.pid }]);
    else await print(found ? `Running: pid ${found.pid}, broodkit ${found.version}, in ${home}` : "Not running.");
  });

const stopCommand = new BroodCommand("stop")
  .description("Cancel every live run, and return when the daemon is gone.")
  .json()
  .examples("brood daemon stop")
  .action(async ({ json }: JsonOptions) => {
    const stopped = await stopDaemon(findHome(process.env));
    await (json ? printJson([{ running: false }]) : print(stopped ? `Stopped pid ${stopped.pid}.` : "Not running."));
  });

export const daemonCommand = new BroodCommand("daemon", "look at or stop the daemon")
  .description("The daemon starts when a command needs it, and exits when it has nothing to do.")
  .examples("brood daemon status")
  .addCommand(statusCommand)
  .addCommand(stopCommand);
