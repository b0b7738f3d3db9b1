import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { Cli } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";
import { readLog, scratch, world } from "../../support/world.js";

async function pooled(script = {}) {
  const folder = scratch();
  const log = () => readLog(join(folder, "log"));
  const turns = [
    { when: "^gated", steps: [{ say: "…" }, { until: join(folder, "gate") }, { say: " through" }] },
    { when: "^limited", steps: [{ providerError: "Insufficient balance" }, { hold: true }] },
    { when: "^deaf", steps: [{ say: "…" }, { hold: true }] },
    { when: "^crash", steps: [{ exit: 1 }] },
    { when: "^delegate", steps: [{ call: "spawn_agent", args: { prompt: "x", subagent_type: "quick" }, say: true }] },
    { steps: [{ usage: { costUsd: 0.5 } }, { say: "ok" }] },
  ];
  const agent = scriptedAgent({ log: join(folder, "log"), turns, ...script });
  const here = await world({ agents: { agent, quick: defineAgent(async () => "quick") }, limits: { concurrency: 20 } });
  const spawn = (prompt, options) => here.brood.spawn({ agent: "agent", prompt, background: true, ...options });
  return {
    ...here,
    log,
    spawn,
    running: () => log().starts.map(({ pid }) => isRunning(pid)),
    openGate: () => writeFileSync(join(folder, "gate"), ""),
    async begun(prompt, options) {
      const child = await spawn(prompt, options);
      for await (const { kind } of child.messages()) if (kind === "text") break;
      return child;
    },
  };
}

describe("--keep-alive", () => {
  test("a follow-up gets the same process, session and tools, until the time is over", async () => {
    const { spawn, log, clock, running } = await pooled();
    const child = await spawn("one", { keepAlive: "1m" });
    await child.wait();
    const [{ url, headers }] = log().sent("session/new")[0].mcpServers;
    expect((await fetch(url, { method: "POST", headers: { authorization: headers[0].value } })).status).toBe(401);

    clock.advance(59_000);
    expect((await (await child.send("two")).wait()).usage).toEqual({ costUsd: 0.5 });
    clock.advance(59_000);
    expect((await (await child.send("delegate")).wait()).text).toContain("quick");
    expect([running(), log().sent("session/resume")]).toEqual([[true], []]);
    clock.advance(60_000);
    await expect.poll(running).toEqual([false]);
    expect((await (await child.send("later")).wait()).text).toBe("ok");
  });

  test("the pool lets go of the oldest when it holds too many, and of all at shutdown", async () => {
    const { brood, spawn, running, clock } = await pooled();
    for (let n = 0; n < 9; n++) await (await spawn("x", { keepAlive: "1h" })).wait();
    await expect.poll(running).toEqual([false, ...Array(8).fill(true)]);
    await brood.close();
    expect([running(), clock.pending]).toEqual([Array(9).fill(false), []]);
  });

  test("a warm process that has died is replaced, and one that timed out is not kept", async () => {
    const { spawn, begun, log, running, clock } = await pooled();
    const child = await spawn("one", { keepAlive: "1h" });
    await child.wait();
    process.kill(log().starts[0].pid, "SIGKILL");
    await expect.poll(() => clock.pending).toEqual([]);
    expect((await (await child.send("two")).wait()).text).toBe("ok");

    const slow = await begun("deaf", { keepAlive: "1h", timeout: 5 });
    clock.advance(5000);
    await slow.wait();
    expect(running()).toEqual([false, true, false]);
  });

  test("a tree's cancel ends what its ended children left warm", async () => {
    const { spawn, running } = await pooled();
    const child = await spawn("x", { keepAlive: "1h" });
    await child.wait();
    await child.cancel({ tree: true });
    expect(running()).toEqual([false]);
  });

  test("a warm session in a shared process is closed when its time is over", async () => {
    const { spawn, begun, clock, log } = await pooled({ capabilities: { sessionCapabilities: { close: {} } } });
    await begun("gated", { share: true });
    await (await spawn("x", { share: true, keepAlive: "1m" })).wait();
    expect(log().sent("session/close")).toEqual([]);
    clock.advance(60_000);
    await expect.poll(() => log().sent("session/close")).toHaveLength(1);
  });

  test("the daemon stays for a warm process, and ends it when it is stopped", async () => {
    const cli = new Cli();
    cli.agents({ agent: { log: cli.path("log"), turns: [{ steps: [{ say: "ok" }] }] } });
    await cli.run("run", "--keep-alive", "1h", "--name", "warm", "x");
    await cli.run("send", "warm", "again");
    expect(readLog(cli.path("log")).starts).toHaveLength(1);
    await cli.run("daemon", "stop");
    expect(isRunning(cli.pidIn("log"))).toBe(false);
  });
});

describe("--share", () => {
  const share = { share: true, delegate: false };

  test("like children are sessions of one process, which ends with the last and names no child", async () => {
    const { begun, log, running, openGate } = await pooled();
    const children = await Promise.all([1, 2, 3].map(() => begun("gated", { ...share, cwd: scratch() })));
    expect(
      new Set(
        log()
          .sent("session/prompt")
          .map(({ sessionId }) => sessionId),
      ).size,
    ).toBe(3);
    await children[0].cancel();
    expect(running()).toEqual([true]);
    openGate();
    for (const child of children.slice(1)) expect((await child.wait()).text).toBe("… through");
    expect(running()).toEqual([false]);
    expect(log().starts[0].env).not.toHaveProperty("BROOD_CHILD_ID");
  });

  test("children with other permissions, or that do not ask for it, are kept apart", async () => {
    const { begun, running } = await pooled();
    for (const options of [share, { ...share, allow: ["edit"] }, { ...share, share: false }])
      await begun("gated", options);
    expect(running()).toHaveLength(3);
  });

  test("a diagnostic touches only its own session", async () => {
    const { begun, spawn, running, openGate } = await pooled({ dialect: "opencode" });
    const sibling = await begun("gated", share);
    expect((await (await spawn("limited", share)).wait()).error.kind).toBe("billing");
    expect(running()).toEqual([true]);
    openGate();
    expect((await sibling.wait()).state).toBe("completed");
  });

  test("OpenCode children whose tools could be confused are never put together", async () => {
    const { begun, running } = await pooled({ dialect: "opencode" });
    const [here, there] = [scratch(), scratch()];
    await begun("gated", { share: true, cwd: here });
    await begun("gated", { share: true, cwd: there });
    expect(running()).toHaveLength(1);
    await begun("gated", { share: true, cwd: here });
    await begun("gated", { ...share, cwd: here });
    expect(running()).toHaveLength(3);
  });

  test("one that ignores its cancel retires the process without ending its siblings", async () => {
    const { begun, spawn, log, clock, running, openGate } = await pooled({ ignoreCancel: true });
    const [sibling, deaf] = [await begun("gated", share), await begun("deaf", share)];
    const cancelling = deaf.cancel();
    await expect.poll(() => log().sent("session/cancel")).toHaveLength(1);
    clock.advance(2000);
    await cancelling;
    await (await spawn("new", share)).wait();
    expect(running()).toEqual([true, false]);
    openGate();
    expect((await sibling.wait()).state).toBe("completed");
    expect(running()).toEqual([false, false]);
  });

  test("a crash fails each once", async () => {
    const { brood, begun, spawn } = await pooled();
    await begun("gated", share);
    await begun("gated", share);
    await spawn("crash", share);
    await expect.poll(() => brood.list()).toEqual([]);
    expect((await brood.inbox()).map(({ error }) => error.kind)).toEqual(["crashed", "crashed", "crashed"]);
  });

  test("the child that started the process can be cancelled while it starts", async () => {
    const { spawn } = await pooled();
    const [first, second] = await Promise.all([spawn("x", share), spawn("x", share)]);
    await first.cancel();
    expect((await second.wait()).text).toBe("ok");
  });
});
