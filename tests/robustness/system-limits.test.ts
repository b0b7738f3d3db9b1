import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fail } from "../../src/lifecycle/index.js";
import { scriptedAgent } from "../../src/testing/index.js";
import { isRunning } from "../support/processes.js";
import { runProgram } from "../support/program.js";
import { repository } from "../support/repository.js";
import { readLog, scratch, world } from "../support/world.js";

const quick = scriptedAgent({ turns: [{ steps: [{ say: "done" }] }] });

test("with no file descriptors left, failures name the limit, a cancel ends its agent, and later runs work", async () => {
  const log = join(scratch(), "log");
  const held = scriptedAgent({
    log,
    turns: [{ steps: [{ leave: "child", pidFile: `${log}.pid` }, { say: "holding" }, { hold: true }] }],
  });
  const ran = await runProgram(
    `import { closeSync, openSync } from "node:fs";
    const brood = await openSupervisor(${JSON.stringify({ home: scratch(), agents: { quick, held } })});
    const run = (options) => brood.spawn({ agent: "quick", prompt: "x", ...options }).then((child) => child.wait());
    const held = await brood.spawn({ agent: "held", prompt: "x" });
    for await (const { kind } of held.messages()) if (kind === "text") break;
    const inWorktree = await brood.spawn({ agent: "quick", prompt: "x", worktree: true, cwd: ${JSON.stringify(repository())} });
    await inWorktree.wait();

    const taken = [];
    const leaveFree = (count) => {
      try { for (;;) taken.push(openSync("/dev/null")); } catch { taken.splice(0, count).forEach((fd) => closeSync(fd)); }
    };
    leaveFree(3);
    const failed = [await run(), await (await inWorktree.send("more")).wait()];
    leaveFree(0);
    await held.cancel();
    const cancelled = await held.wait();
    taken.forEach((fd) => closeSync(fd));
    console.log(JSON.stringify({ failed, cancelled, later: await run() }));
    await brood.close();`,
    { shell: "ulimit -n 1024;" },
  );
  expect(ran).toMatchObject({ code: 0, stderr: "" });
  const { failed, cancelled, later } = JSON.parse(ran.stdout);
  const error = { kind: "launch", hint: expect.stringContaining("ulimit -n") };
  expect([...failed, later]).toMatchObject([{ error }, { error }, { state: "completed" }]);
  expect([cancelled.state, cancelled.warnings]).toEqual(["cancelled", undefined]);
  expect([readLog(log).starts[0].pid, Number(readFileSync(`${log}.pid`, "utf8"))].filter(isRunning)).toEqual([]);
});

test("an environment that is too large for the system fails the run with that limit", async () => {
  const { brood } = await world({ agents: { huge: { ...quick, env: { HUGE: "x".repeat(3_000_000) } } } });
  const report = await (await brood.spawn({ agent: "huge", prompt: "x" })).wait();
  expect(report).toMatchObject({ error: { kind: "launch", hint: expect.stringContaining("ARG_MAX") } });
});

test.each([
  ["spawn /usr/bin/node EAGAIN", "ulimit -u"],
  ["spawn ENOMEM", "out of memory"],
  ["spawnSync git ENFILE", "fs.file-max"],
  ["read EAGAIN", "is installed"],
])("the hint for %s is about %s", (message, hint) => {
  expect(fail("launch", `Could not start it: ${message}.`).hint).toContain(hint);
});
