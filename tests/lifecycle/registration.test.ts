import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { settle, transcript, world } from "../support/world.js";

describe("law 1: registered", () => {
  test("a child has its id and its state before its agent starts", async () => {
    let seen;
    const spy = defineAgent(async (turn) => {
      seen = await brood.list();
      return turn.id;
    });
    const { brood } = await world({ agents: { spy } });
    const child = await brood.spawn({ agent: "spy", prompt: "go", name: "first", background: true });
    expect((await child.wait()).text).toBe(child.id);
    expect(seen).toEqual([
      {
        id: child.id,
        name: "first",
        agent: "spy",
        cwd: process.cwd(),
        state: "background",
        run: 1,
        task: "go",
        unread: 0,
        createdAt: expect.stringMatching(/^\d{4}-.*Z$/),
      },
    ]);
  });

  test("a child that cannot work yet says what it waits on, and can be cancelled there", async () => {
    const { brood, start, waitingTurns } = await world({ limits: { concurrency: 1 } });
    const [, turn] = await start();
    const queued = await brood.spawn({ prompt: "later", background: true });
    await settle();
    expect((await queued.show()).waiting).toEqual({ on: "slot" });
    expect(await queued.cancel()).not.toHaveProperty("waiting");
    turn.end();
    await settle();
    expect(waitingTurns(queued)).toEqual([]);
    expect(await queued.wait()).toMatchObject({ state: "cancelled", text: "" });
  });

  test("a child's runs never overlap: a follow-up to one that is ending starts once it is published", async () => {
    const { start, turnOf, waitingTurns } = await world();
    const [child, first] = await start({ background: true });
    let released;
    first.defer(() => new Promise((resolve) => (released = resolve)));
    first.end("one");
    await settle();
    const sent = child.send("again");
    await settle();
    expect(waitingTurns(child)).toEqual([]);
    released();
    await sent;
    (await turnOf(child)).end("two");
    expect(await child.wait()).toMatchObject({ run: 2, text: "two" });
    expect((await transcript(child)).map(({ run, kind }) => `${run} ${kind}`)).toEqual([
      "1 prompt",
      "1 text",
      "1 outcome",
      "2 prompt",
      "2 text",
      "2 outcome",
    ]);
  });

  test("a name passes on once its holder has ended, and then means the newest", async () => {
    const { brood, start } = await world();
    const [, lead] = await start();
    const [first, turn] = await start({ name: "x" }, lead);
    turn.end();
    await first.wait();
    const [second] = await start({ name: "x" }, lead);
    expect((await brood.get("x")).id).toBe(second.id);
    await second.cancel();
    const [third] = await start({ name: "x" });
    expect((await brood.get("x")).id).toBe(third.id);
  });

  test("a name is unique in its tree, and one that two trees use is ambiguous", async () => {
    const { brood, start } = await world();
    const [lead, turn] = await start({ name: "lead" });
    await expect(turn.spawn({ prompt: "x", name: "lead" })).rejects.toThrow('already has a child named "lead"');
    expect((await brood.get("lead")).id).toBe(lead.id);
    expect((await brood.get(lead.id.slice(0, 5))).id).toBe(lead.id);
    await start({ name: "lead" });
    await expect(brood.get("lead")).rejects.toMatchObject({ code: "usage", message: expect.stringContaining(lead.id) });
    await expect(brood.get("nobody")).rejects.toMatchObject({ code: "not_found" });
  });

  test.each([
    [{ prompt: " " }, /prompt.*empty/],
    [{ prompt: "x", agent: "nobody" }, /no agent named "nobody".*puppet/],
    [{ prompt: "x", cwd: "/no/such/folder" }, /not a directory/],
    [{ prompt: "x", timeout: "soon" }, /timeout/],
    [{ prompt: "x", backgroud: true }, /background/],
  ])("a wrong request %j registers nothing", async (request, message) => {
    const { brood } = await world();
    await expect(brood.spawn(request)).rejects.toMatchObject({
      code: "usage",
      message: expect.stringMatching(message),
    });
    expect(await brood.list({ all: true })).toEqual([]);
  });

  test("a home has one owner at a time", async () => {
    const { brood, home } = await world();
    await expect(world({ home })).rejects.toThrow("Another supervisor owns");
    await brood.close();
    await expect(brood.list()).rejects.toThrow("closed");
    expect(await (await world({ home })).brood.list()).toEqual([]);
  });
});
