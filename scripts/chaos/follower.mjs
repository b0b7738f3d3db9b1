import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connectDaemon } from "../../dist/supervisor/daemon/client.js";
import { BROOD } from "./plan.mjs";

/**
 * Keeps `brood events --follow` going, and resumes it after each kill. What it prints goes to events.jsonl. Once
 * `done` aborts, it is left to reach the newest event. Gives its faults.
 */
export async function follow({ folder, home, env, signal }, done) {
  const finished = new AbortController();
  let last = 0;

  async function keepGoing() {
    while (!finished.signal.aborted) {
      const args = [BROOD[1], "events", "--follow", "--json", "--after", `${last}`];
      const follower = spawn(BROOD[0], args, { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
      finished.signal.onabort = () => follower.kill("SIGKILL");
      const ends = [text(follower.stderr), once(follower, "close"), record(follower.stdout)];
      const [stderr, [code, killed]] = await Promise.all(ends);
      if (!killed) throw new Error(`it exited with ${code}: ${stderr.trim()}`);
    }
  }

  /** A line that a kill cut short has no end, and is left out. */
  async function record(output) {
    let unfinished = "";
    for await (const chunk of output.setEncoding("utf8")) {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop();
      for (const line of lines) {
        appendFileSync(join(folder, "events.jsonl"), `${line}\n`);
        last = JSON.parse(line).seq;
      }
    }
  }

  async function catchUp() {
    await once(done, "abort");
    const { api, close } = await connectDaemon({ home, env, cwd: folder });
    const { after: newest } = await api.events({}).finally(close);
    while (last < newest && !finished.signal.aborted) await sleep(10, undefined, { signal });
  }

  const results = await Promise.allSettled(
    [keepGoing(), catchUp()].map((part) => part.finally(() => finished.abort())),
  );
  return results.flatMap(({ reason }) => (reason ? `The follower failed: ${reason.message}` : []));
}
