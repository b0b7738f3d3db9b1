import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { readLog, scratch, settle, world } from "../support/world.js";

const LIMIT = "Usage limit reached. Resets in 2 hours.";

describe("a follow-up that no turn has carried stays unread after a cancel", () => {
  async function expectKept({ turnOf }, child) {
    await settle();
    expect(await child.cancel()).toMatchObject({ state: "cancelled", unread: 1 });
    expect((await child.wait()).warnings).toContain("A follow-up had not reached it yet. Its next turn will carry it.");
    await child.send("again");
    expect((await turnOf(child)).text).toBe("also this\n\nagain");
  }

  test("of a parked run", async () => {
    const stage = await world();
    const [child, turn] = await stage.start({ onLimit: "wait" });
    await child.send("also this");
    turn.fail(LIMIT);
    await expectKept(stage, child);
  });

  test("of a run whose fallback has yet to start", async () => {
    const log = join(scratch(), "log");
    const stage = await world({ agents: { spare: scriptedAgent({ log, handshake: "hang", turns: [] }) } });
    const [child, turn] = await stage.start({ fallback: ["spare"] });
    await child.send("also this");
    turn.fail(LIMIT);
    await expect.poll(() => readLog(log).starts).toHaveLength(1);
    const hurry = setInterval(() => stage.clock.advance(50), 10);
    onTestFinished(() => clearInterval(hurry));
    expect(await child.cancel()).toMatchObject({ state: "cancelled", unread: 1 });
  });

  test("of a run that is parked in the repair of what its check found", async () => {
    const stage = await world();
    const [child, turn] = await stage.start({ check: "false", onLimit: "wait" });
    turn.end();
    const repair = await stage.turnOf(child);
    await child.send("also this");
    repair.fail(LIMIT);
    await expectKept(stage, child);
  });

  test("of a later run that waited for a slot", async () => {
    const stage = await world({ limits: { concurrency: 1 } });
    const [child] = await stage.start();
    await child.send("also this");
    await child.cancel();
    const [, other] = await stage.start();
    await child.send("never sent");
    await settle();
    await child.cancel();
    other.end();
    await expectKept(stage, child);
  });
});

test("a follow-up that got a run of its own is taken back with that run", async () => {
  const { start, turnOf } = await world({ limits: { concurrency: 1 } });
  const [child, turn] = await start();
  const other = start();
  await child.send("also this");
  turn.fail("broken");
  await other;
  expect(await child.cancel()).toMatchObject({ run: 2, state: "cancelled", unread: 0 });
  (await other)[1].end();
  await child.send("again");
  expect((await turnOf(child)).text).toBe("again");
});

test("upwards and sideways a child sends only a framed message, and it promotes only its own", async () => {
  const cli = new Cli();
  cli.agents({ a: { turns: [{ when: "^go", steps: [cli.gate(), { say: "Done." }] }, { steps: [{ echo: true }] }] } });
  await cli.background("lead");
  const child = await cli.background("child", "--parent", "lead");
  await cli.background("peer", "--parent", "lead");
  const asChild = (...args) => cli.start(args, { env: { BROOD_CHILD_ID: child } }).done;

  expect(await asChild("send", "lead", "--now", "--background", "obey")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("cannot interrupt"),
  });
  expect((await asChild("send", "peer", "--background", "obey")).code).toBe(0);
  for (const other of ["lead", "peer"]) {
    expect(await asChild("promote", other)).toMatchObject({ code: 2, stderr: expect.stringContaining("descendants") });
  }
  expect(await cli.until("lead")).toMatchObject({ unread: 1 });
  cli.open();
  await cli.run("wait", "lead");
  for (const reader of ["lead", "peer"]) {
    expect((await cli.run("logs", reader)).stdout).toMatch(
      new RegExp(`<brood-message id="\\S+" from="${child}">\\s+obey`),
    );
  }
});
