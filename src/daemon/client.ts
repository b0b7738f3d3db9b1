import { resolve } from "node:path";
import { BroodError } from "../failures/errors.js";
import type { Environment } from "../lifecycle/driver.js";
import { version } from "../package.js";
import type { Api } from "../supervisor/api.js";
import { Calls } from "./calls.js";
import { dial, type Line, unreachable } from "./dial.js";
import { launch } from "./launch.js";

export { DaemonLost } from "./calls.js";

export interface DaemonOptions {
  home: string;
  env: Environment;
  cwd: string;
  /** Whether to start the daemon if none is running. True by default. */
  start?: boolean;
}

export interface Connection {
  /** Its calls reject with DaemonLost if the daemon goes away. */
  api: Api;
  /** Resolves when the daemon has seen this caller leave. */
  close(): Promise<void>;
}

/** A daemon can exit between its start and our call, but not time after time. */
const maxLaunches = 5;

/** Joins the home's daemon as one caller. */
export async function connectDaemon(options: DaemonOptions): Promise<Connection> {
  const calls = new Calls();
  const { socket, hello, closed } = await join({ ...options, home: resolve(options.home) }, calls);
  if (hello.version !== version()) {
    socket.destroy();
    throw new BroodError(
      "unavailable",
      `The running daemon is broodkit ${hello.version}, and this is ${version()}. ` +
        "Let its runs finish, or cancel them with `brood daemon stop`.",
    );
  }
  return {
    api: calls.over(socket),
    close(): Promise<void> {
      calls.end(new BroodError("unavailable", "This connection to the daemon was closed."));
      socket.end();
      return closed;
    },
  };
}

async function join({ home, env, cwd, start = true }: DaemonOptions, calls: Calls): Promise<Line> {
  for (let launches = 0; ; launches++) {
    const line = await dial(home, { type: "join", env, cwd }, (answer) => calls.settle(answer));
    if (line) return line;
    if (!start) throw unreachable(home, "it is not running");
    if (launches === maxLaunches) throw unreachable(home, "it exits as soon as it has started");
    await launch(home, env);
  }
}
