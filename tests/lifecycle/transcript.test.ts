import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite.js";
import { transcript, world } from "../support/world.js";

const yielding = (...yields) =>
  defineAgent(async function* () {
    yield* yields;
  });

describe("law 6: recorded as it happens", () => {
  test("a transcript is one chain over all runs, and is the same after a restart", async () => {
    const agents = { talker: yielding({ kind: "thought", text: "hm" }, "a\0b", " \ud83d", "\ude00") };
    const { brood, home } = await world({ agents });
    const child = await brood.spawn({ agent: "talker", prompt: "one" });
    expect((await child.wait()).text).toBe("a\0b 😀");
    await (await child.send("two")).wait();
    const messages = await transcript(child);
    expect(messages.map(({ parentId }) => parentId)).toEqual([null, ...messages.slice(0, -1).map(({ id }) => id)]);
    expect(new Set(messages.map(({ id }) => id)).size).toBe(8);
    expect(messages.at(-1)).toMatchObject({ kind: "outcome", run: 2, data: { state: "completed" } });
    await brood.close();
    expect(await transcript(await (await world({ home })).brood.get(child.id))).toEqual(messages);
  });

  test("what a reader is shown is already committed", async () => {
    const chatty = defineAgent(async function* () {
      for (let n = 0; n < 50; n++) yield await new Promise((resolve) => setImmediate(resolve, `${n} `));
    });
    const { brood, home } = await world({ agents: { chatty } });
    const child = await brood.spawn({ agent: "chatty", prompt: "x" });
    const other = openDatabase(join(home, "brood.db"));
    let shown = 0;
    for await (const _ of child.messages()) {
      expect(other.prepare("SELECT count(*) AS n FROM messages").get().n).toBeGreaterThanOrEqual(++shown);
    }
    expect(shown).toBeGreaterThan(10);
    expect(() => other.exec("UPDATE messages SET text = '1'")).toThrow("append-only");
    other.close();
  });

  test.each([
    [["before", { kind: "tool", text: "grep" }, "af", "ter"], "after"],
    [["before", { kind: "tool", text: "grep" }], "before"],
    [["before", { kind: "tool", text: "grep" }, "\n"], "before"],
    [["be", { kind: "thought", text: "hm" }, "fore"], "before"],
    [[], ""],
  ])("the report of %j is its last message, %j", async (yields, text) => {
    const { brood } = await world({ agents: { talker: yielding(...yields) } });
    expect((await (await brood.spawn({ agent: "talker", prompt: "x" })).wait()).text).toBe(text);
  });

  test("a run that says nothing does not report the run before it", async () => {
    const { start, turnOf } = await world();
    const [child, turn] = await start();
    turn.end("first");
    await child.wait();
    await child.send("again");
    (await turnOf(child)).fail("broke");
    expect((await child.wait()).text).toBe("");
  });

  test("a function gets its own data back from history, and its usage is summed up its tree", async () => {
    const data = { role: "assistant", calls: [{ id: 1, args: { deep: [null, "x"] } }] };
    const keeper = defineAgent(async function* (turn) {
      yield JSON.stringify(
        turn
          .history()
          .filter(({ kind }) => kind === "tool")
          .map((message) => message.data),
      );
      yield { kind: "tool", data };
      yield { kind: "usage", usage: { inputTokens: 10, outputTokens: 0, costUsd: 0.1 } };
    });
    const { start } = await world({ agents: { keeper } });
    const [lead, turn] = await start();
    const child = await turn.spawn({ agent: "keeper", prompt: "x" });
    await child.wait();
    const report = await (await child.send("again")).wait();
    expect(JSON.parse(report.text)).toEqual([data]);
    expect(report.usage).toEqual({ inputTokens: 10, costUsd: 0.1 });
    expect(await lead.show()).toMatchObject({ treeUsage: { inputTokens: 20, costUsd: 0.2 } });
    expect(await lead.show()).not.toHaveProperty("usage");
  });

  test.each([[42], [{ kind: "outcome" }], [{ kind: "notice", data: 1n }]])(
    "yielding %o fails only that run",
    async (bad) => {
      const { brood } = await world({ agents: { bad: yielding(bad), good: yielding("fine") } });
      expect((await (await brood.spawn({ agent: "bad", prompt: "x" })).wait()).state).toBe("failed");
      expect((await (await brood.spawn({ agent: "good", prompt: "x" })).wait()).text).toBe("fine");
    },
  );
});
