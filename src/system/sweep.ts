import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../failures/errors.js";
import type { Members } from "./find-members.js";

const TERMINATE_MS = 500;
const KILL_MS = 700;
const POLL_MS = 10;

/** Ends a tree's members, first by asking, and returns as soon as they are gone. Resolves to the pids of survivors. */
export async function sweep(members: Members): Promise<number[]> {
  if (!anyLeft(members)) return [];
  signal(members.running(), "SIGTERM");
  await untilGone(members, performance.now() + TERMINATE_MS);

  const deadline = performance.now() + KILL_MS;
  for (let round = 1; anyLeft(members); round++) {
    freeze(members, deadline - KILL_MS / 2);
    signal(members.running(), "SIGKILL");
    // Even with no time left, what was just killed gets a moment to die before it is called a survivor.
    await untilGone(members, Math.max(deadline, performance.now() + 5 * POLL_MS));
    // Where looking is slow, one round can take all the time, and what was forked during it has had no signal yet.
    if (round > 1 && performance.now() >= deadline) return members.find();
  }
  return [];
}

/** Looks twice: one look misses a process that forks and exits during it, or that is in the middle of an exec. */
function anyLeft(members: Members): boolean {
  return members.find().length > 0 || members.find().length > 0;
}

/** Stops members until no new one appears. A stopped process cannot fork, and stays as the proof of its children. */
function freeze(members: Members, deadline: number): void {
  const stopped = new Set<number>();
  let fresh = members.running();
  while (fresh.length > 0 && performance.now() < deadline) {
    signal(fresh, "SIGSTOP");
    for (const pid of fresh) stopped.add(pid);
    fresh = members.find().filter((pid) => !stopped.has(pid));
  }
}

async function untilGone(members: Members, deadline: number): Promise<void> {
  while (members.running().length > 0 && performance.now() < deadline) await sleep(POLL_MS);
}

function signal(pids: number[], name: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      // It has just exited, or has become another user's and will be named as a survivor.
      if (codeOf(error) !== "ESRCH" && codeOf(error) !== "EPERM") throw error;
    }
  }
}
