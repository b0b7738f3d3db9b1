import { existsSync, readFileSync } from "node:fs";
import { setImmediate as nextTick } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { defineAgent } from "../../src/index.js";
import { openWithClock } from "../../src/surfaces/library/open.js";
import { manualClock } from "./clock.js";
import { scratch } from "./scratch.js";

export { scratch };

/** A supervisor on a real store and a manual clock, with the agent `puppet`, whose every turn the test plays. */
export async function world({ home = scratch(), agents = {}, clock = manualClock(), ...settings } = {}) {
  const stage = puppets();
  const brood = await openWithClock(
    { home, permissionTimeout: "5m", defaultAgent: "puppet", ...settings, agents: { puppet: stage.agent, ...agents } },
    clock,
  );
  onTestFinished(async () => {
    const hurry = setInterval(() => clock.advance(50), 10);
    await brood.close();
    clearInterval(hurry);
  });
  /** Starts a puppet as `by`, the supervisor or a turn, and gives it with its first turn. */
  const start = async (options = {}, by = brood) => {
    const child = await by.spawn({ agent: "puppet", prompt: "work", ...options });
    return [child, await stage.turnOf(child)];
  };
  return { brood, home, clock, start, turnOf: stage.turnOf, waitingTurns: stage.waitingTurns };
}

function puppets() {
  const begun = new Map();
  const queueOf = (id) => begun.get(id) ?? begun.set(id, { turns: [], takers: [] }).get(id);
  const agent = defineAgent(
    (turn) =>
      new Promise((resolve, reject) => {
        turn.signal.addEventListener("abort", () => reject(turn.signal.reason));
        const played = { ...turn, end: (text = "done") => resolve(text), fail: (why) => reject(new Error(why)) };
        const { turns, takers } = queueOf(turn.id);
        if (takers.length > 0) takers.shift()(played);
        else turns.push(played);
      }),
  );
  return {
    agent,
    /** The child's next turn, once it has begun. */
    turnOf({ id }) {
      const { turns, takers } = queueOf(id);
      return turns.length > 0 ? Promise.resolve(turns.shift()) : new Promise((resolve) => takers.push(resolve));
    },
    /** The turns that have begun and that the test has not picked up. */
    waitingTurns: ({ id }) => queueOf(id).turns,
  };
}

/** Lets in-process work go as far as it can. Each of its steps takes one tick, for one commit. */
export async function settle() {
  for (let tick = 0; tick < 30; tick++) await nextTick();
}

export async function transcript(child) {
  const messages = [];
  for await (const message of child.messages({ follow: false })) messages.push(message);
  return messages;
}

/** What a scripted agent wrote to its `log`. */
export function readLog(path) {
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  const lines = text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return {
    starts: lines.filter((line) => line.pid),
    sent: (method) => lines.filter((line) => line.method === method).map((line) => line.params),
    answers: lines.filter((line) => line.result).map((line) => line.result),
    get prompts() {
      return this.sent("session/prompt").map(({ prompt }) => prompt.map(({ text }) => text ?? "").join(""));
    },
  };
}
