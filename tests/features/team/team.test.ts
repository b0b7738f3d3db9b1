import { setImmediate as nextTick } from "node:timers/promises";
import { expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { Cli } from "../../support/cli.js";
import { settle, world } from "../../support/world.js";

const call = (turn, name, args = {}) => turn.tools()[name].execute(args);

test("twenty teammates do 200 tasks, each once, and none before its dependencies", async () => {
  const blockersOf = (id) => (id <= 20 ? [] : [id - 20, 1 + ((id * 7) % (id - 20))]);
  const done = [];
  const early = [];
  const workers = new Set();
  const mate = defineAgent(async (turn) => {
    const tools = turn.tools();
    for (let answer = ""; answer !== "No task is left."; await nextTick()) {
      answer = await tools.task_claim.execute({});
      const id = Number(/^You have task (\d+)/.exec(answer)?.[1]);
      if (!id) continue;
      if (!blockersOf(id).every((blocker) => done.includes(blocker))) early.push(id);
      await nextTick();
      done.push(id);
      workers.add(turn.id);
      await tools.task_update.execute({ id, status: "completed" });
    }
  });
  const { start } = await world({ agents: { mate }, limits: { concurrency: 21 } });
  const [lead, turn] = await start({ team: true });
  const { task_create } = turn.tools();
  for (let id = 1; id <= 200; id++) await task_create.execute({ subject: `task ${id}`, blocked_by: blockersOf(id) });
  const mates = await Promise.all(
    Array.from({ length: 20 }, (_, n) =>
      turn.spawn({ agent: "mate", prompt: "work", name: `mate${n}`, background: true }),
    ),
  );
  for (const each of mates) expect((await each.wait()).state).toBe("completed");

  expect(done.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 200 }, (_, n) => n + 1));
  expect(early).toEqual([]);
  expect(workers.size).toBe(20);
  expect((await lead.tasks()).filter(({ status }) => status !== "completed")).toEqual([]);
});

test.each(["fails", "is cancelled"])("a claim returns to the list when its owner %s", async (how) => {
  const { start } = await world();
  const [lead, turn] = await start({ team: true });
  await call(turn, "task_create", { subject: "first" });
  await call(turn, "task_create", { subject: "second", blocked_by: ["1"] });
  const [[owner, ownerTurn], [, otherTurn]] = [
    await start({ background: true }, turn),
    await start({ background: true }, turn),
  ];
  await call(ownerTurn, "task_claim");
  await expect(call(otherTurn, "task_claim", { id: 1 })).rejects.toThrow("in_progress");
  await expect(call(otherTurn, "task_claim", { id: 2 })).rejects.toThrow("blocked by 1");
  await expect(call(otherTurn, "task_update", { id: 1, status: "completed" })).rejects.toThrow("not yours");
  await expect(call(otherTurn, "task_create", { subject: "x", blocked_by: [9] })).rejects.toThrow("no task 9");

  await (how === "fails" ? ownerTurn.fail("broke") : owner.cancel());
  expect((await owner.wait()).warnings).toEqual(["Back on the team's list: task 1."]);
  await expect(call(ownerTurn, "task_claim")).rejects.toThrow("in its turn");
  expect((await lead.tasks())[0]).toEqual({ id: 1, subject: "first", blockedBy: [], status: "pending" });
  expect(await call(otherTurn, "task_claim")).toContain("You have task 1");
});

test("eight teammates that wake each other three times wake the lead once, and nobody hears of their own message", async () => {
  const heard = [];
  const mate = defineAgent(async (turn) => {
    const [hop] = turn.messages.map(({ text }) => Number(text));
    if (turn.text === "wait") return "ready";
    heard.push(...turn.messages.map(({ from }) => from === turn.id));
    const next = (hop ?? -1) + 1;
    if (next < 24) await call(turn, "send_message", { to: `mate${(next + 1) % 8}`, message: String(next) });
    return "nothing for the lead";
  });
  const { start, turnOf } = await world({ agents: { mate } });
  const [lead, turn] = await start({ team: true });
  const mates = [];
  for (let n = 0; n < 8; n++) mates.push(await turn.spawn({ agent: "mate", prompt: "wait", name: `mate${n}` }));
  for (const each of mates) await each.wait();
  await (await mates[0].send("begin")).wait();
  turn.end();

  const woken = await turnOf(lead);
  expect(woken.reports).toHaveLength(24);
  expect(heard).toEqual(Array(24).fill(false));
  woken.end();
  expect((await lead.wait()).state).toBe("completed");
});

test("a run that a peer's message began wakes the lead if it fails", async () => {
  const { start, turnOf, waitingTurns } = await world();
  const [lead, turn] = await start({ team: true });
  const [, busyTurn] = await start({ background: true }, turn);
  const [peer, peerTurn] = await start({ name: "peer" }, turn);
  peerTurn.end();
  await peer.wait();
  turn.end();
  await call(busyTurn, "send_message", { to: "peer", message: "one" });
  (await turnOf(peer)).end();
  await settle();
  expect(waitingTurns(lead)).toEqual([]);
  await call(busyTurn, "send_message", { to: "peer", message: "two" });
  (await turnOf(peer)).fail("broke");
  expect((await turnOf(lead)).reports.map(({ state }) => state)).toEqual(["completed", "failed"]);
});

test("brood tasks shows a list that outlives the daemon, and only a team has one", async () => {
  const create = (args) => ({ call: "task_create", args });
  const cli = new Cli().agents({
    lead: [create({ subject: "Parse" }), create({ subject: "Print", blocked_by: [1] }), { say: "ok" }],
  });
  await cli.run("run", "--team", "--name", "lead", "go");
  await cli.run("daemon", "stop");
  expect((await cli.run("tasks", "lead")).stdout).toBe("○ 1 Parse\n○ 2 Print  after 1\n");
  await cli.run("run", "--name", "alone", "go");
  expect(await cli.run("tasks", "alone")).toMatchObject({ code: 2, stderr: expect.stringContaining("no team") });
});

test("a coordinator is briefed and cannot edit, even under --approve-all, and its worker can", async () => {
  const edit = { ask: "a.ts", kind: "edit", allowed: [{ say: "edited" }], denied: [{ say: "refused" }] };
  const worker = { call: "spawn_agent", args: { prompt: "do it" }, say: true };
  const agent = scriptedAgent({ turns: [{ when: "You are a coordinator", steps: [worker, edit] }, { steps: [edit] }] });
  const { brood } = await world({ agents: { agent } });
  const lead = await brood.spawn({ agent: "agent", prompt: "x", coordinator: true, permissions: "approve-all" });
  expect((await lead.wait()).text).toMatch(/edited\n<\/brood-report>refused$/);
  await expect(brood.spawn({ prompt: "x", coordinator: true, delegate: false })).rejects.toThrow("able to delegate");
});
