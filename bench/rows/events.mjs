// How soon an event reaches a follower, and what a long log costs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { openDatabase } from "../../dist/store/sqlite.js";
import { atMost, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { medians } from "../measure.mjs";

export async function events(lab) {
  return [await delay(lab), await inLab((long) => inLab((short) => cost(long, short)))];
}

/** An event's `at` is taken before its commit and rounded down, so this is an upper bound. */
async function delay(lab) {
  const { spawn } = await lab.daemon();
  const lines = lab.lines("events", "--follow", "--json", "--after", "0");
  async function nextEnd() {
    for (;;) {
      const { type, at } = JSON.parse((await lines.next()).value);
      if (type === "ended") return performance.timeOrigin + performance.now() - Date.parse(at);
    }
  }
  const child = await spawn({ prompt: "hello", keepAlive: 60, background: true });
  await nextEnd();
  const { ours } = await medians(101, { ours: async () => (await Promise.all([nextEnd(), child.send("hello")]))[0] });
  return { work: "an event to the reader of `events --follow`", ...atMost(ours, 10, ms) };
}

async function cost(long, short) {
  async function lastFifty(lab, count) {
    await lab.brood("run", "--no-daemon", "hello");
    lengthen(join(lab.home, "brood.db"), count);
    await lab.daemon();
    return async () => {
      const { wall, stdout } = await lab.brood("events", "--json", "--after", `${count - 50}`);
      assert.equal(stdout.trimEnd().split("\n").length, 50);
      return wall;
    };
  }
  const { many, few } = await medians(21, { many: await lastFifty(long, 1e6), few: await lastFifty(short, 100) });
  const work = "`events --after` with 1,000,000 stored, wall time";
  return { work, ours: ms(many), beside: `with 100 ${ms(few)}`, ...atMost(many / few, 1.2, times) };
}

/** Copies the two events of a store's one run, under new numbers. */
function lengthen(path, count) {
  const database = openDatabase(path);
  database.exec(`
    WITH RECURSIVE numbers (n) AS (VALUES (3) UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
    INSERT INTO events SELECT n, at, child, root, project, job, json_set(body, '$.seq', n)
    FROM numbers CROSS JOIN events ON seq = 2 - n % 2;
    PRAGMA wal_checkpoint(TRUNCATE)`);
  database.close();
}
