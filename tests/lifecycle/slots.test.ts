import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { settle, world } from "../support/world.js";

test("with one slot, a chain of parents that each wait on a child still finishes", async () => {
  const nested = defineAgent(async (turn) => {
    if (turn.text === "3") return "bottom";
    const child = await turn.spawn({ agent: "nested", prompt: String(Number(turn.text) + 1) });
    return `${turn.text} ${(await child.wait()).text}`;
  });
  const { brood } = await world({ agents: { nested }, limits: { concurrency: 1 } });
  expect((await (await brood.spawn({ agent: "nested", prompt: "0" })).wait()).text).toBe("0 1 2 bottom");
});

test("a parent that lent its slot goes on without queueing", async () => {
  const { brood, start, turnOf } = await world({ limits: { concurrency: 1 } });
  const [lead, turn] = await start();
  const child = await turn.spawn({ prompt: "x", background: true });
  turn.end();
  const childTurn = await turnOf(child);
  const queued = [await brood.spawn({ prompt: "a" }), await brood.spawn({ prompt: "b" })];
  childTurn.end();
  await turnOf(lead);
  await settle();
  expect((await queued[1].show()).waiting).toEqual({ on: "slot" });
});

test("trees take turns at the queue", async () => {
  const order = [];
  const note = defineAgent(async (turn) => void order.push(turn.text));
  const { brood, start } = await world({ agents: { note }, limits: { concurrency: 1 } });
  const [, turn] = await start();
  for (const prompt of ["a1", "a2", "a3"]) await turn.spawn({ agent: "note", prompt, background: true });
  await brood.spawn({ agent: "note", prompt: "b1" });
  turn.fail("out of the way");
  await expect.poll(() => order).toEqual(["a1", "b1", "a2", "a3"]);
});
