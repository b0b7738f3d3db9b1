import { describe, expect, test } from "vitest";
import { Turn } from "../../src/lifecycle/settlement.js";
import { settle, transcript, world } from "../support/world.js";

describe("law 3: settled once", () => {
  test("the first result claims a turn, and each listener hears of it once", () => {
    const turn = new Turn(1);
    const heard = [];
    turn.onSettled((result) => heard.push(result.state));
    turn.settle({ state: "completed" });
    turn.settle({ state: "cancelled" });
    expect(heard).toEqual(["completed"]);
    expect(turn.result).toEqual({ state: "completed" });
    expect(turn.signal.aborted).toBe(false);
  });

  test("a cancel that comes while a completed run is being released does not change its outcome", async () => {
    const { start } = await world();
    const [child, turn] = await start();
    let released;
    turn.defer(() => new Promise((resolve) => (released = resolve)));
    turn.end("the answer");
    await settle();
    const cancelling = child.cancel();
    released();
    expect((await cancelling).state).toBe("completed");
  });

  test("an answer in the same tick as a cancel, but after it, is not the outcome", async () => {
    const { start } = await world();
    const [child, turn] = await start();
    const cancelling = child.cancel();
    turn.end("too late");
    await cancelling;
    expect(await child.wait()).toMatchObject({ state: "cancelled", text: "" });
    expect((await transcript(child)).filter(({ kind }) => kind === "outcome")).toHaveLength(1);
  });

  test("a child with no output that times out gives its parent a timeout report", async () => {
    const { start, turnOf, clock } = await world();
    const [lead, turn] = await start();
    await start({ background: true, timeout: "90s" }, turn);
    turn.end();
    clock.advance(90_000);
    expect((await turnOf(lead)).reports).toMatchObject([{ state: "failed", error: { kind: "timeout" }, text: "" }]);
    expect(clock.pending).toEqual([]);
  });

  test("a timeout does not count the wait for a slot", async () => {
    const { brood, start, turnOf, clock } = await world({ limits: { concurrency: 1 } });
    const [, first] = await start();
    const queued = await brood.spawn({ prompt: "x", timeout: 10 });
    await settle();
    clock.advance(60_000);
    first.end();
    const turn = await turnOf(queued);
    clock.advance(9999);
    expect(turn.signal.aborted).toBe(false);
    clock.advance(1);
    expect(await queued.wait()).toMatchObject({ error: { kind: "timeout" } });
  });
});
