import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HomeInUse, lockHome } from "../../config/home-lock.js";
import { BroodError } from "../../failures/errors.js";
import type { Child } from "../../lifecycle/records.js";
import { type Host, openHost } from "../host.js";
import { daemonFolder } from "./address.js";
import { findDaemon, retireDaemon } from "./control.js";
import { Daemon, type Surfaces } from "./daemon.js";
import { PATIENCE_MS, unreachable } from "./dial.js";
import type { Hello } from "./wire.js";

/** How long a daemon that is in use gets to fall idle. */
const COURTESY_MS = 3000;

export interface Tether {
  /** Cancels every live run and gives up the home. Resolves with the children that were cut short. */
  release(): Promise<Child[]>;
}

/** Makes this process the home's supervisor, behind the daemon's socket. No run outlives it. */
export async function tether(given: string, surfaces: Surfaces): Promise<Tether> {
  const home = resolve(given);
  process.once("exit", await displaceDaemon(home));
  const host = await openHost({ home, tools: surfaces.tools, tethered: true });
  const daemon = await Daemon.open(home, host, surfaces, true);
  process.on("SIGHUP", () => daemon.stop());
  const serving = Promise.allSettled([daemon.serve()]);
  return {
    async release(): Promise<Child[]> {
      const [live] = await Promise.allSettled([liveChildren(host)]);
      daemon.stop();
      const [served] = await serving;
      daemon.hangUp();
      if (served.status === "rejected") throw served.reason;
      return live.status === "fulfilled" ? live.value : [];
    },
  };
}

/** Takes the daemons' lock, from one that is idle if need be. */
async function displaceDaemon(home: string): Promise<() => void> {
  const began = performance.now();
  while (performance.now() - began < PATIENCE_MS) {
    try {
      return lockHome(daemonFolder(home), home);
    } catch (error) {
      // In a sandbox the lock is out of reach, and the socket says what to do instead.
      if (!(error instanceof HomeInUse) && !(await findDaemon(home).catch(() => undefined))) throw error;
    }
    const owner = await retireDaemon(home);
    if (owner && !owner.retiring && performance.now() - began > COURTESY_MS) throw occupied(home, owner);
    await sleep(50);
  }
  throw unreachable(home, "it holds its lock and does not answer");
}

function occupied(home: string, { pid, tethered }: Hello): BroodError {
  const owner = `${tethered ? "Another --no-daemon command" : "A daemon"} (pid ${pid}) is at work in ${home}.`;
  const waysOut = "Set BROOD_HOME to another folder, leave out --no-daemon, or end its runs and warm processes";
  return new BroodError("unavailable", `${owner} ${waysOut} with \`brood daemon stop\`.`);
}

async function liveChildren(host: Host): Promise<Child[]> {
  return host.busy ? (await host.admit({ env: {}, cwd: "/" }).api.list({})).children : [];
}
