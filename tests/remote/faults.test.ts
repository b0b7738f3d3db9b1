import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { manualClock } from "../support/clock.js";
import { isRunning } from "../support/processes.js";
import { readLog, scratch, transcript } from "../support/world.js";
import { cluster } from "./cluster.js";

const { worker, supervisor, temporal, stopServer, startServer } = cluster();

/** A queue of its own, whose agent works until the gate opens. */
async function stage(queue) {
  const folder = scratch();
  const log = () => readLog(join(folder, "log"));
  const turns = [
    { when: "go on$", steps: [{ say: "went on" }] },
    { steps: [{ say: "working" }, { until: join(folder, "gate") }, { say: ", done" }] },
  ];
  const agents = { agent: scriptedAgent({ log: join(folder, "log"), turns }) };
  const brood = await supervisor();
  return {
    brood,
    log,
    openGate: () => writeFileSync(join(folder, "gate"), ""),
    spawn: (more) =>
      brood.spawn({ agent: "agent", remote: queue, prompt: "the task", cwd: folder, background: true, ...more }),
    async start(name) {
      const started = await worker(name, { queue, agents });
      onTestFinished(() => started.end());
      return started;
    },
  };
}

async function working(child) {
  for await (const { kind } of child.messages()) if (kind === "text") return child;
}

test("with no worker a child waits visibly, its timeout does not count, and it can be cancelled", async () => {
  const clock = manualClock();
  const brood = await supervisor({}, clock);
  const child = await brood.spawn({ agent: "agent", remote: "nobody", prompt: "x", cwd: scratch(), timeout: "1m" });
  await expect.poll(() => temporal("workflow", "list")).toContain(child.id);
  clock.advance(3_600_000);
  expect((await child.show()).waiting).toEqual({ on: "slot" });
  expect((await child.cancel()).state).toBe("cancelled");
});

test("SIGTERM drains a worker, which has its sessions back when it is started again", async () => {
  const { spawn, start, openGate } = await stage("drained");
  const first = await start("drained");
  const child = await working(await spawn());
  first.process.kill("SIGTERM");
  openGate();
  expect((await child.wait()).text).toBe("working, done");
  expect(await first.exited).toEqual([0, null]);
  await start("drained");
  expect(await (await child.send("go on")).wait()).toEqual(
    expect.not.objectContaining({ warnings: expect.anything() }),
  );
});

test("kill -9 of a worker gives one interrupted report within 10 s, and a follow-up is rebuilt elsewhere", async () => {
  const { brood, spawn, start, log } = await stage("killed");
  const first = await start("killed");
  const child = await working(await spawn());
  const began = performance.now();
  await first.end();
  expect(await brood.inbox("user", { wait: true })).toMatchObject([
    { text: "working", error: { kind: "interrupted" } },
  ]);
  const took = performance.now() - began;
  console.log(`A killed worker was reported after ${Math.round(took)} ms.`);
  expect(took).toBeLessThan(10_000);
  await expect.poll(() => isRunning(log().starts[0].pid)).toBe(false);

  await start("heir");
  expect(await (await child.send("go on")).wait()).toMatchObject({
    text: "went on",
    warnings: [expect.stringContaining("rebuilt")],
  });
  expect(log().prompts[1]).toContain("the task");
});

test("a frozen worker's child is interrupted, and the result that turns up late changes nothing", async () => {
  const { brood, spawn, start, log, openGate } = await stage("frozen");
  const frozen = await start("frozen");
  const child = await working(await spawn());
  frozen.process.kill("SIGSTOP");
  openGate();
  expect((await child.wait()).error.kind).toBe("interrupted");
  const before = await transcript(child);
  frozen.process.kill("SIGCONT");
  await expect.poll(() => isRunning(log().starts[0].pid)).toBe(false);
  expect([await transcript(child), await brood.inbox()]).toEqual([before, []]);
  expect((await (await child.send("go on")).wait()).text).toBe("went on");
});

test("a run ends even when neither its worker nor Temporal can be heard", async () => {
  const { spawn, start } = await stage("dark");
  const dark = await start("dark");
  const child = await working(await spawn());
  dark.process.kill("SIGSTOP");
  await stopServer();
  expect((await child.wait()).error.kind).toBe("interrupted");
  expect((await (await spawn()).wait()).error).toMatchObject({
    kind: "launch",
    message: expect.stringContaining("does not answer"),
  });
  await startServer();
});

test("a worker cut off from the server ends its agents; after a restart, what was queued and what is new go on", async () => {
  const { spawn, start, log, openGate } = await stage("restart");
  await start("restart");
  const [cut, queued] = [await working(await spawn()), await spawn({ remote: "later" })];
  await expect.poll(() => temporal("workflow", "list")).toContain(queued.id);
  await stopServer();
  expect((await cut.wait()).error.kind).toBe("interrupted");
  await expect.poll(() => isRunning(log().starts[0].pid)).toBe(false);

  await startServer();
  openGate();
  const later = await worker("later", {
    queue: "later",
    agents: { agent: scriptedAgent({ turns: [{ steps: [{ say: "at last" }] }] }) },
  });
  onTestFinished(() => later.end());
  expect((await queued.wait()).text).toBe("at last");
  expect((await (await spawn()).wait()).text).toBe("working, done");
});
