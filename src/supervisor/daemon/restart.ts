// What a restarter runs once its daemon has died: `node restart.js HOME TOKEN SINCE`, with the environment as JSON on stdin.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { BroodError } from "../../failures/errors.js";
import type { Environment } from "../../lifecycle/driver.js";
import { connectDaemon } from "./client.js";
import { stopDaemon, wasStoppedSince } from "./control.js";

const [home = "", token = "", since] = process.argv.slice(2);
const env = (await json(process.stdin)) as Environment;

// Only a daemon can cancel the runs, so one is started even for a stop that has come meanwhile.
// The next daemon may be killed too, before it has a restarter of its own.
for (let tries = 0; tries < 5 && existsSync(join(home, "brood.db")); tries++) {
  try {
    const { api, close } = await connectDaemon({ home, env, cwd: "/" });
    const isStopped = wasStoppedSince(home, Number(since));
    await (isStopped ? close().then(() => stopDaemon(home)) : api.restarted({ token }).finally(close));
    break;
  } catch (error) {
    if (!(error instanceof BroodError)) throw error;
  }
}
