import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { settle, transcript, world } from "../support/world.js";

describe("law 2: cancelled alone", () => {
  test("a parent's cancel stops its foreground child, spares its background ones, and can be resumed", async () => {
    const { start, turnOf, waitingTurns } = await world();
    const [lead, turn] = await start();
    const [near, nearTurn] = await start({}, turn);
    const [one, oneTurn] = await start({ background: true }, turn);
    const [two, twoTurn] = await start({ background: true }, turn);

    expect((await lead.cancel()).state).toBe("cancelled");
    expect((await near.show()).state).toBe("cancelled");
    expect([turn, nearTurn, oneTurn, twoTurn].map(({ signal }) => signal.aborted)).toEqual([true, true, false, false]);

    oneTurn.end("one");
    twoTurn.end("two");
    await settle();
    expect(waitingTurns(lead)).toEqual([]);
    expect(await lead.show()).toMatchObject({ state: "cancelled", unread: 3 });

    await near.send("go on");
    (await turnOf(near)).end("resumed");
    expect(await near.wait()).toMatchObject({ state: "completed", run: 2 });
    await lead.send("what came in?");
    expect((await turnOf(lead)).reports.map(({ child, state }) => [child, state])).toEqual([
      [near.id, "cancelled"],
      [one.id, "completed"],
      [two.id, "completed"],
      [near.id, "completed"],
    ]);
  });

  test("a child's cancel or failure does not stop its parent", async () => {
    const { start } = await world();
    const [, turn] = await start();
    const [cancelled] = await start({}, turn);
    const [failing, failingTurn] = await start({}, turn);
    await cancelled.cancel();
    failingTurn.fail("broke");
    expect(await failing.wait()).toMatchObject({ state: "failed", error: { kind: "unknown", message: "broke" } });
    expect(turn.signal.aborted).toBe(false);
  });

  test("a tree's cancel takes background descendants too, also below one that has ended", async () => {
    const { brood, start } = await world();
    const [lead, turn] = await start();
    const [middle, middleTurn] = await start({ background: true }, turn);
    const [leaf] = await start({ background: true }, middleTurn);
    const [other] = await start({ background: true });
    await middle.cancel();
    await lead.cancel({ tree: true });
    expect((await leaf.show()).state).toBe("cancelled");
    expect((await brood.list()).map(({ id }) => id)).toEqual([other.id]);
  });

  test("while a tree is being cancelled, nothing in it starts or is woken", async () => {
    const { brood, start, turnOf } = await world();
    const [lead, turn] = await start({ background: true });
    turn.end();
    await lead.wait();
    const late = await brood.spawn({ prompt: "x", parent: lead.id, background: true });
    const lateTurn = await turnOf(late);
    let released;
    lateTurn.defer(() => new Promise((resolve) => (released = resolve)));
    lateTurn.end("finished just in time");
    await settle();

    const cancelling = lead.cancel({ tree: true });
    await expect(brood.spawn({ prompt: "x", parent: lead.id })).rejects.toThrow("being cancelled");
    await expect(lead.send("x")).rejects.toThrow("being cancelled");
    released();
    expect(await cancelling).toMatchObject({ state: "completed", run: 1, unread: 1 });
    expect(await brood.list()).toEqual([]);
  });

  test("a function that ignores its cancel is left behind, and writes nothing after its outcome", async () => {
    let goOn;
    const deaf = defineAgent(async function* () {
      yield "half";
      await new Promise((resolve) => (goOn = resolve));
      yield "late";
    });
    const { brood, clock } = await world({ agents: { deaf } });
    const child = await brood.spawn({ agent: "deaf", prompt: "x" });
    await settle();
    const cancelling = child.cancel();
    await settle();
    clock.advance(2000);
    await cancelling;
    goOn();
    await settle();
    expect(await child.wait()).toMatchObject({ state: "cancelled", text: "half" });
    expect((await transcript(child)).map(({ kind }) => kind)).toEqual(["prompt", "text", "outcome"]);
  });

  test("a generator that never pauses can still be cancelled", async () => {
    const endless = defineAgent(async function* () {
      for (;;) yield ".";
    });
    const { brood } = await world({ agents: { endless } });
    const child = await brood.spawn({ agent: "endless", prompt: "x" });
    await settle();
    expect((await child.cancel()).state).toBe("cancelled");
  });

  test("cancelling an ended child changes nothing", async () => {
    const { start } = await world();
    const [child, turn] = await start();
    turn.end();
    await child.wait();
    expect(await child.cancel()).toMatchObject({ state: "completed", run: 1 });
  });
});
