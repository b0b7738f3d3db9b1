import { describe, expect, test } from "vitest";
import { settle, world } from "../support/world.js";

describe("law 5: promoted without loss", () => {
  test("the waiter gets the child's id at once, and the step in flight goes on to a report", async () => {
    const { brood, start, turnOf, waitingTurns } = await world();
    const [lead, turn] = await start();
    const [child, childTurn] = await start({}, turn);
    const waiting = child.wait();
    await (await brood.get(child.id)).promote();
    expect(await waiting).toMatchObject({ id: child.id, state: "background" });
    turn.end();
    childTurn.end("same step");
    expect((await turnOf(lead)).reports).toMatchObject([{ child: child.id, run: 1, text: "same step" }]);
    expect(childTurn.signal.aborted).toBe(false);
    expect(waitingTurns(child)).toEqual([]);
  });

  test("a promoted child has left its parent's step, so it outlives the parent's cancel", async () => {
    const { start } = await world();
    const [lead, turn] = await start();
    const [child] = await start({}, turn);
    await child.promote();
    await lead.cancel();
    expect((await child.show()).state).toBe("background");
  });

  test.each(["end", "fail", "time out"])(
    "a foreground child is promoted when its parent's turn does %s",
    async (how) => {
      const { start, clock } = await world();
      const [, turn] = await start({ timeout: 5 });
      const [child] = await start({}, turn);
      if (how === "time out") clock.advance(5000);
      else turn[how]("over");
      await settle();
      expect((await child.show()).state).toBe("background");
    },
  );

  test("a wait that is aborted promotes the child, and a later one gets its report", async () => {
    const { start } = await world();
    const [child, turn] = await start();
    const call = new AbortController();
    const waiting = child.wait({ signal: call.signal });
    call.abort(new Error("gave up"));
    await expect(waiting).rejects.toThrow("gave up");
    expect((await child.show()).state).toBe("background");
    turn.end("finished");
    expect((await child.wait()).text).toBe("finished");
  });

  test("promoting a parent changes no descendant", async () => {
    const { start } = await world();
    const [lead, turn] = await start();
    const [child] = await start({}, turn);
    await lead.promote();
    expect((await child.show()).state).toBe("foreground");
  });

  test("a promotion that comes as the run is ending leaves the waiter its report", async () => {
    const { brood, start } = await world();
    const [child, turn] = await start();
    const waiting = child.wait();
    let released;
    turn.defer(() => new Promise((resolve) => (released = resolve)));
    turn.end("made it");
    await settle();
    await (await brood.get(child.id)).promote();
    released();
    expect((await waiting).text).toBe("made it");
  });
});
