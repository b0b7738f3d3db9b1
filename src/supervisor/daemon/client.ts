import { resolve } from "node:path";
import { BroodError } from "../../failures/errors.js";
import type { Environment } from "../../lifecycle/driver.js";
import { version } from "../../package.js";
import { TETHERED } from "./address.js";
import { Calls } from "./calls.js";
import { dial, type Line, unreachable } from "./dial.js";
import { launch } from "./launch.js";
import type { DaemonApi, Hello } from "./wire.js";

export { DaemonLost } from "./calls.js";

export interface DaemonOptions {
  home: string;
  env: Environment;
  cwd: string;
  /** Whether to start the daemon if none is running. True by default, except below a tethered supervisor. */
  start?: boolean;
}

export interface Connection {
  hello: Hello;
  /** Its calls reject with DaemonLost if the daemon goes away. */
  api: DaemonApi;
  /** Whether the daemon is known to have gone, so that no call would reach it. */
  readonly lost: boolean;
  /** Resolves when the daemon has seen this caller leave. */
  close(): Promise<void>;
}

/** A daemon can exit between its start and our call, but not time after time. */
const MAX_LAUNCHES = 5;
/** That of the code that is loaded, whatever an upgrade has installed since. */
const ownVersion = version();

/** Joins the home's daemon as one caller. An idle daemon of another version is replaced. */
export async function connectDaemon(options: DaemonOptions): Promise<Connection> {
  const calls = new Calls();
  const { socket, hello, closed } = await join({ ...options, home: resolve(options.home) }, calls);
  return {
    hello,
    api: calls.over(socket),
    get lost(): boolean {
      return !socket.writable;
    },
    close(): Promise<void> {
      calls.end(new BroodError("unavailable", "This connection to the daemon was closed."));
      socket.end();
      return closed;
    },
  };
}

async function join({ home, env, cwd, start = env[TETHERED] !== home }: DaemonOptions, calls: Calls): Promise<Line> {
  for (let launches = 0; ; launches++) {
    const line = await dial(home, { type: "join", version: ownVersion, env, cwd }, (answer) => calls.settle(answer));
    if (line?.hello.version === ownVersion) return line;
    line?.socket.destroy();
    if (line && !line.hello.retiring) throw otherVersion(line.hello);
    if (!start) throw unreachable(home, "it is not running");
    if (launches === MAX_LAUNCHES) throw unreachable(home, "it exits as soon as it has started");
    await launch(home, env);
  }
}

function otherVersion(hello: Hello): BroodError {
  return new BroodError(
    "unavailable",
    `The running daemon is broodkit ${hello.version}, and this is ${ownVersion}. It is in use, so it was not ` +
      "restarted. Let its runs finish and its clients leave, or cancel them with `brood daemon stop`.",
  );
}
