import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { transcript } from "./world.js";

const COUNT = Array.from({ length: 300 }, (_, n) => `${n},`);

/** One agent, as a script and as a function. Its prompt says what it does. */
export const contractScript = {
  turns: [
    { when: "^count", steps: [{ tool: "Read" }, ...COUNT.map((say) => ({ say })), { usage: { outputTokens: 7 } }] },
    { when: "^hold", steps: [{ say: "holding" }, { hold: true }] },
    { when: "^fail", steps: [{ say: "half" }, { error: { code: -32603, message: "Insufficient balance" } }] },
    { when: "^delegate", steps: [{ call: "spawn_agent", args: { prompt: "up", subagent_type: "shout" }, say: true }] },
    { steps: [{ echo: true }] },
  ],
};

export const contractFunction = defineAgent(async function* (turn) {
  if (turn.text === "count") yield* [{ kind: "tool" }, ...COUNT, { kind: "usage", usage: { outputTokens: 7 } }];
  else if (turn.text === "delegate")
    yield await turn.tools().spawn_agent.execute({ prompt: "up", subagent_type: "shout" });
  else if (turn.text === "fail") {
    yield "half";
    throw new Error("Insufficient balance");
  } else if (turn.text === "hold") {
    const cutShort = new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
    yield "holding";
    await cutShort;
  } else yield turn.text;
});

/** What every driver must do. `open(agents)` gives a supervisor with those agents too, and the options of a spawn. */
export function driverContract(open) {
  async function begin(prompt, more = {}) {
    const { brood, options } = await open({ shout: defineAgent(async (turn) => turn.text.toUpperCase()) });
    const child = await brood.spawn({ ...options, prompt, ...more });
    if (prompt === "hold") for await (const { kind } of child.messages()) if (kind === "text") break;
    return { brood, child };
  }

  test("it streams in order, with no gap or repeat, and reports its last message and usage", async () => {
    const { child } = await begin("count");
    let streamed = "";
    for await (const { kind, text } of child.messages()) if (kind === "text") streamed += text;
    expect(streamed).toBe(COUNT.join(""));
    expect(await child.wait()).toMatchObject({ state: "completed", text: streamed, usage: { outputTokens: 7 } });
  });

  test("a failure is reported with its kind and what was written", async () => {
    const { child } = await begin("fail");
    expect(await child.wait()).toMatchObject({ state: "failed", text: "half", error: { kind: "billing" } });
  });

  test("it is listed, promoted, cancelled and resumed, with one report for each run", async () => {
    const { brood, child } = await begin("hold");
    expect(await brood.list()).toMatchObject([{ id: child.id, state: "foreground" }]);
    const waiting = child.wait();
    await (await brood.get(child.id)).promote();
    expect((await waiting).state).toBe("background");
    expect((await child.cancel()).state).toBe("cancelled");
    expect(await brood.inbox()).toMatchObject([{ state: "cancelled", run: 1, text: "holding" }]);
    const resumed = await (await child.send("again")).wait();
    expect(resumed).toMatchObject({ state: "completed", run: 2, text: "again" });
    expect(resumed.warnings).toBeUndefined();
    expect((await transcript(child)).filter(({ kind }) => kind === "outcome")).toHaveLength(2);
  });

  test("a correction reaches it within the same run", async () => {
    const { child } = await begin("hold");
    await child.send("instead", { now: true });
    expect(await child.wait()).toMatchObject({ state: "completed", run: 1, text: expect.stringMatching(/^instead/) });
  });

  test("it can delegate", async () => {
    const { brood, child } = await begin("delegate");
    expect((await child.wait()).text).toContain("\nUP\n");
    expect(await brood.list({ all: true })).toMatchObject([{ unread: 0 }, { parent: child.id }]);
  });
}
