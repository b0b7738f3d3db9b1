import type { Socket } from "node:net";
import { BroodError } from "../../lifecycle/index.js";
import type { Supervisor } from "../call.js";
import { admit } from "../dispatch.js";
import { serveConnection } from "./serve-connection.js";

/**
 * Serves a connection from a sandbox as that child, whoever the client says that it is. The client's environment is
 * ignored in favour of the run's own, since the supervisor starts programs with it outside the sandbox.
 */
export function serveChild(supervisor: Supervisor, child: string, socket: Socket): void {
  serveConnection(socket, {
    tethered: false,
    admit({ cwd }) {
      const run = supervisor.life.live.get(child);
      if (!run) throw new BroodError("refused", `The run of ${child} has ended, so it can ask for nothing more.`);
      const { api, caller } = admit(supervisor, { child, env: run.env, cwd });
      return { api, leave: () => caller.leave() };
    },
    dashboard: () => refuse("open the dashboard"),
    stop: () => refuse("stop the daemon"),
    retire: () => refuse("replace its supervisor. Leave out --no-daemon, and use the same version of broodkit"),
  });
}

function refuse(act: string): never {
  throw new BroodError("refused", `A sandboxed child cannot ${act}.`);
}
