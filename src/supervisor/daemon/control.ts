import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processExists } from "../../system/table.js";
import { daemonFolder } from "./address.js";
import { dial } from "./dial.js";
import type { Hello } from "./wire.js";

const STOPPED = "stopped";

/** Who serves the home, if anyone. Asking neither starts a daemon nor keeps one alive. */
export const findDaemon = (home: string): Promise<Hello | undefined> => greet(home, "status");

/** Asks the daemon to exit if it is idle. Its answer says whether it is `retiring`. */
export const retireDaemon = (home: string): Promise<Hello | undefined> => greet(home, "retire");

/** Has the daemon cancel its live runs and exit. Resolves when it is gone, with who it was. */
export async function stopDaemon(home: string): Promise<Hello | undefined> {
  const line = await dial(home, { type: "stop" });
  if (!line) return stopRestart(home);
  // The daemon never closes this connection; its exit does.
  await line.closed;
  // Bounded, because a container's init may leave it a zombie for good.
  for (let looks = 0; looks < 200 && processExists(line.hello.pid); looks++) await sleep(10);
  return line.hello;
}

/** Whether a stop has found no daemon since then. */
export function wasStoppedSince(home: string, time: number): boolean {
  return (statSync(join(daemonFolder(home), STOPPED), { throwIfNoEntry: false })?.mtimeMs ?? 0) > time;
}

/** A daemon that was killed a moment ago may be about to be restarted, or may have been by now. */
async function stopRestart(home: string): Promise<Hello | undefined> {
  if (!existsSync(daemonFolder(home))) return undefined;
  writeFileSync(join(daemonFolder(home), STOPPED), "\n", { mode: 0o600 });
  return (await findDaemon(home)) && stopDaemon(home);
}

async function greet(home: string, type: "status" | "retire"): Promise<Hello | undefined> {
  const line = await dial(home, { type });
  line?.socket.destroy();
  return line?.hello;
}
