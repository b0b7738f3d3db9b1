import { setTimeout as sleep } from "node:timers/promises";
import { processExists } from "../../system/table.js";
import { dial } from "./dial.js";
import type { Hello } from "./wire.js";

export { processExists };

/** Who serves the home, if anyone. Asking neither starts a daemon nor keeps one alive. */
export const findDaemon = (home: string): Promise<Hello | undefined> => greet(home, "status");

/** Asks the daemon to exit if it is idle. Its answer says whether it is `retiring`. */
export const retireDaemon = (home: string): Promise<Hello | undefined> => greet(home, "retire");

/** Has the daemon cancel its live runs and exit. Resolves when it is gone, with who it was. */
export async function stopDaemon(home: string): Promise<Hello | undefined> {
  const line = await dial(home, { type: "stop" });
  if (!line) return undefined;
  // The daemon never closes this connection; its exit does.
  await line.closed;
  // Bounded, because a container's init may leave it a zombie for good.
  for (let looks = 0; looks < 200 && processExists(line.hello.pid); looks++) await sleep(10);
  return line.hello;
}

async function greet(home: string, type: "status" | "retire"): Promise<Hello | undefined> {
  const line = await dial(home, { type });
  line?.socket.destroy();
  return line?.hello;
}
