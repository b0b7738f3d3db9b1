import { spawn, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { watchForStall } from "../../src/agents/acp/stall.js";
import { connect } from "../../src/index.js";
import { systemClock } from "../../src/lifecycle/clock.js";
import { Turn } from "../../src/lifecycle/settlement.js";
import { Cli } from "../support/cli.js";
import { scratch } from "../support/world.js";

test("what an agent wrote while the daemon was paused is read before a timer is judged", async () => {
  const cli = new Cli();
  const pause = `kill -STOP $(cat ${cli.path("pid")}); touch ${cli.path("paused")}`;
  cli.agents({ a: [{ run: ["sh", "-c", pause] }, { run: ["seq", "50000"], say: true }] });
  const program = await connect({ home: cli.home });
  onTestFinished(() => program.close());
  const daemon = await cli.daemonPid();
  writeFileSync(cli.path("pid"), String(daemon));
  const reports = cli.json("run", "--stall-timeout", "3s", "go");
  await expect.poll(() => existsSync(cli.path("paused"))).toBe(true);
  await sleep(3500);
  process.kill(daemon, "SIGCONT");
  expect(await reports).toMatchObject([{ state: "completed" }]);
});

test("a timeout that is late comes after the output that piled up", async () => {
  const heard = [];
  const cwd = scratch();
  const writer = spawn("sh", ["-c", "until [ -e go ]; do sleep 0.05; done; echo answer; touch written"], { cwd });
  writer.stdout.on("data", () => heard.push("answer"));
  await nextTick();
  await new Promise((resolve) => {
    systemClock.after(1, () => resolve(heard.push("timeout")));
    // Nothing is read while this waits.
    spawnSync("sh", ["-c", "touch go; until [ -e written ]; do sleep 0.05; done; sleep 0.05"], { cwd });
  });
  expect(heard).toEqual(["answer", "timeout"]);
});

test("the time that a machine slept is not its agent's silence", () => {
  let now = 0;
  let look: () => void;
  const after = (_, callback) => {
    look = callback;
    return () => undefined;
  };
  const turn = new Turn(1);
  watchForStall({ clock: { now: () => now, after }, record: () => undefined }, turn, 900_000, () => false);
  now += 8 * 3_600_000;
  for (let looks = 0; looks < 3; looks++) {
    expect(turn.result).toBeUndefined();
    look();
    now += 300_000;
  }
  expect(turn.result).toMatchObject({ error: { kind: "stalled" } });
});
