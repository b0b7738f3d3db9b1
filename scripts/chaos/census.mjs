import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { procTable } from "../../dist/system/proc-table.js";

/** The processes of one round: those that have inherited its random mark. No other is ever signalled. */
export class Census {
  env = { CHAOS_ROUND: randomUUID() };
  #mark = `CHAOS_ROUND=${this.env.CHAOS_ROUND}`;
  #since = procTable.read([process.pid])[0].started;

  constructor(home) {
    this.home = home;
  }

  members() {
    return this.#young()
      .filter(({ pid }) => this.#isMarked(pid))
      .map((row) => ({ ...row, kind: kindOf(argumentsOf(row.pid)) }));
  }

  /** Watchdogs and restarters have no environment, so they are known by a path of the home, and only counted. */
  watchdogs() {
    return this.#young().filter(({ pid }) =>
      argumentsOf(pid).some((part) => part === this.home || part.startsWith(`${this.home}/processes/`)),
    );
  }

  isRunning({ pid, started }) {
    return procTable.read([pid]).some((row) => row.started === started && !row.zombie);
  }

  /** Proves the process once more, just before the signal. False if it has gone meanwhile. */
  kill(member, signal = "SIGKILL") {
    if (!this.isRunning(member) || !this.#isMarked(member.pid)) return false;
    try {
      return process.kill(member.pid, signal);
    } catch (error) {
      if (error.code === "ESRCH") return false;
      throw error;
    }
  }

  killAll() {
    for (let left = this.members(); left.length > 0; left = this.members()) for (const each of left) this.kill(each);
  }

  #young() {
    return procTable.read().filter(({ started, zombie }) => started >= this.#since && !zombie);
  }

  #isMarked(pid) {
    return procTable.carrying(this.#mark, [pid]).length > 0;
  }
}

function kindOf([program, script = "", ...rest]) {
  if (program === "sleep") return "leftover";
  if (program === "git") return "git";
  if (script.endsWith("/servers/daemon.js")) return "daemon";
  if (script.endsWith("/brood.cjs")) return rest[0] === "events" ? "follower" : "client";
  return rest.at(-1)?.endsWith("/testing/main.js") ? "agent" : "other";
}

function argumentsOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES"].includes(error.code)) return [];
    throw error;
  }
}
