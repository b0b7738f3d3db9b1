import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A waiting command reconnects this often in quick succession, and then gives up by design. */
const MOST_DAEMONS = 3;
const LONGEST_PAUSE = 600;
const LONGEST_FREEZE = 500;
const LONGEST_SWEEP = 30_000;

/** Sends `kill -9` to a round's daemon, agents, clients and follower, at times while it holds the daemon stopped. */
export class Killer {
  /** The kind of each victim. */
  kills = [];
  /** For each daemon that died with processes below it, a promise of the milliseconds until they had gone. */
  sweeps = [];
  freezes = 0;

  constructor(census, random, log) {
    Object.assign(this, { census, random, log });
  }

  get daemons() {
    return this.kills.filter((kind) => kind === "daemon").length;
  }

  async rage(most, signal) {
    while (this.kills.length < most) {
      await this.#pause(signal);
      if (signal.aborted) return;
      if (this.random.oneIn(4)) await this.#strikeFrozen();
      else this.#strike();
    }
  }

  async #strikeFrozen() {
    const daemons = this.census.members().filter(({ kind }) => kind === "daemon");
    const frozen = daemons.filter((daemon) => this.census.kill(daemon, "SIGSTOP"));
    if (frozen.length > 0) this.freezes++;
    await sleep(this.random.between(0, LONGEST_FREEZE));
    this.#strike();
    for (const daemon of frozen) this.census.kill(daemon, "SIGCONT");
  }

  /** Counted in the agents' messages as well as in time, so that a fast machine does not finish between two kills. */
  async #pause(signal) {
    const lines = () => readFileSync(this.log, "utf8").split("\n").length;
    const enough = lines() + this.random.between(1, 8);
    const deadline = performance.now() + this.random.between(LONGEST_PAUSE / 2, LONGEST_PAUSE * 2);
    while (!signal.aborted && lines() < enough && performance.now() < deadline) await sleep(15);
    await sleep(this.random.between(0, 60));
  }

  #strike() {
    const members = this.census.members();
    // Git is brief, so a daemon that is running it is the likelier victim.
    const weight = members.some(({ kind }) => kind === "git") ? 4 : 1;
    const daemon = Array(this.daemons < MOST_DAEMONS ? weight : 0).fill("daemon");
    const kind = this.random.pick(["agent", "agent", "client", "client", "follower", ...daemon]);
    const victim = this.random.pick(members.filter((member) => member.kind === kind));
    if (!victim || !this.census.kill(victim)) return;
    this.kills.push(kind);
    // One that was still starting, or had lost the election, has no agents.
    if (kind !== "daemon" || !members.some(({ kind, parent }) => kind === "agent" && parent === victim.pid)) return;
    this.sweeps.push(this.#timeSweep(members.filter(({ kind }) => kind === "agent" || kind === "leftover")));
  }

  async #timeSweep(orphans) {
    const began = performance.now();
    const elapsed = () => performance.now() - began;
    while (orphans.some((orphan) => this.census.isRunning(orphan)) && elapsed() < LONGEST_SWEEP) await sleep(10);
    return elapsed();
  }
}
