import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { isRunning } from "../support/processes.js";
import { readLog, scratch, settle, transcript, world } from "../support/world.js";

describe("law 7: released on every route", () => {
  test.each(["success", "error", "cancel", "timeout", "shutdown"])(
    "on %s, a function's releases run once, newest first, before its report",
    async (route) => {
      const { brood, start, clock } = await world();
      const [child, turn] = await start({ timeout: 60 });
      const events = [];
      turn.defer(() => events.push("older"));
      turn.defer(async () => events.push("newer"));
      const waiting = child.wait().then(() => events.push("report"));
      await {
        success: () => turn.end(),
        error: () => turn.fail("broke"),
        cancel: () => child.cancel(),
        timeout: () => clock.advance(60_000),
        shutdown: () => brood.close(),
      }[route]();
      await waiting;
      expect(events).toEqual(["newer", "older", "report"]);
      expect(clock.pending).toEqual([]);
    },
  );

  test("a release that fails or hangs skips no other, leaves the outcome alone, and is listed", async () => {
    const { start, clock } = await world();
    const [child, turn] = await start();
    const released = [];
    turn.defer(() => released.push("last"));
    turn.defer(() => new Promise(() => undefined));
    turn.defer(() => Promise.reject(new Error("disk gone")));
    turn.end("fine");
    await settle();
    clock.advance(3000);
    expect(await child.wait()).toMatchObject({
      state: "completed",
      warnings: ["A release failed: disk gone", "A release did not finish within 3 s."],
    });
    expect(released).toEqual(["last"]);
  });

  test("what is held lasts the whole run, and what is deferred too late is released at once", async () => {
    const { start, turnOf } = await world();
    const [child, first] = await start();
    const events = [];
    const hold = (turn) =>
      turn.hold(
        "db",
        () => events.push("open"),
        () => events.push("close"),
      );
    await expect(first.hold("db", () => Promise.reject(new Error("not yet")))).rejects.toThrow("not yet");
    await hold(first);
    await child.send("more");
    first.end();
    const second = await turnOf(child);
    await hold(second);
    expect(events).toEqual(["open"]);
    second.end();
    await child.wait();
    second.defer(() => events.push("late"));
    expect(events).toEqual(["open", "close", "late"]);
  });

  const ROUTES = {
    success: [{ say: "done" }],
    error: [{ error: { code: -32603, message: "broke" } }],
    crash: [{ exit: 3 }],
    diagnostic: [{ providerError: "Usage limit reached" }, { hold: true }],
    "failed launch": [],
    cancel: [{ ask: "rm -rf", kind: "execute" }],
    // A wait for a person is off the clock.
    timeout: [{ think: "Working." }, { hold: true }],
    shutdown: [{ ask: "rm -rf", kind: "execute" }],
  };

  test.each(Object.keys(ROUTES))("on %s, an agent leaves no process, file, connection or timer", async (route) => {
    const folder = scratch();
    const log = join(folder, "log");
    const leaves = ["child", "session", "orphan"].map((leave) => ({ leave, pidFile: join(folder, leave) }));
    const agent = scriptedAgent({
      dialect: "opencode",
      log,
      handshake: route === "failed launch" ? "crash" : undefined,
      turns: [{ when: "warm", steps: [{ say: "up" }] }, { steps: [...leaves, ...ROUTES[route]] }],
    });
    const { brood, clock, home } = await world({ agents: { agent } });
    await (await brood.spawn({ agent: "agent", prompt: "warm" })).wait();
    const descriptors = () => readdirSync("/dev/fd").length;
    const before = descriptors();

    const child = await brood.spawn({ agent: "agent", prompt: "go", timeout: 60 });
    const waiting = child.wait();
    if (ROUTES[route][0]?.ask) await expect.poll(async () => (await child.show()).waiting?.on).toBe("permission");
    if (route === "cancel") await child.cancel();
    if (route === "timeout") {
      await expect.poll(async () => (await transcript(child)).at(-1)?.kind).toBe("thought");
      clock.advance(60_000);
    }
    if (route === "shutdown") await brood.close();
    const report = await waiting;

    expect(report.warnings).toBeUndefined();
    const left = route === "failed launch" ? [] : leaves.map(({ pidFile }) => Number(readFileSync(pidFile, "utf8")));
    expect([...readLog(log).starts.map(({ pid }) => pid), ...left].filter(isRunning)).toEqual([]);
    expect(clock.pending).toEqual([]);
    const ledger = readdirSync(join(home, "processes"), { recursive: true, withFileTypes: true });
    expect(ledger.filter((entry) => entry.isFile())).toEqual([]);
    await expect.poll(descriptors).toBeLessThanOrEqual(before);
    if (route !== "shutdown") expect((await transcript(child)).at(-1).kind).toBe("outcome");
  });
});
