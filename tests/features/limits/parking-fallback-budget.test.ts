import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect, defineAgent } from "../../../src/index.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { Cli } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";
import { readLog, scratch, settle, transcript, world } from "../../support/world.js";

const HOUR = 3_600_000;

/** An agent that makes an edit, meets a limit, and finishes when it is told that the limit has reset. */
function limited(message = "Usage limit reached. Resets in 2 hours.") {
  const log = join(scratch(), "log");
  const turns = [
    { when: "has reset|topped up", steps: [{ say: "finished" }] },
    { steps: [{ tool: "Edit a.ts", kind: "edit" }, { error: { code: -32603, message } }] },
  ];
  return { agent: scriptedAgent({ log, turns }), log: () => readLog(log) };
}

function spare() {
  const log = join(scratch(), "log");
  return {
    agent: scriptedAgent({ log, models: ["a", "b:c"], turns: [{ steps: [{ say: "spare did it" }] }] }),
    log: () => readLog(log),
  };
}

const parked = (child) => expect.poll(async () => (await child.show()).waiting?.on).toBe("provider");

describe("--on-limit wait", () => {
  test("three children are parked with no process and no slot, and continue their own conversations", async () => {
    const { agent, log } = limited();
    const { brood, clock, start } = await world({ agents: { agent }, limits: { concurrency: 3 } });
    const spawn = (n) => brood.spawn({ agent: "agent", prompt: `task ${n}`, onLimit: "wait", timeout: "1h" });
    const children = await Promise.all([1, 2, 3].map(spawn));
    for (const child of children) await parked(child);
    expect((await children[0].show()).waiting.until).toBe(new Date(clock.now() + 2 * HOUR).toISOString());
    expect(log().starts.filter(({ pid }) => isRunning(pid))).toEqual([]);
    (await start())[1].end();

    clock.advance(2 * HOUR - 1);
    await settle();
    expect(log().starts).toHaveLength(3);
    clock.advance(1);
    for (const child of children)
      expect(await child.wait()).toMatchObject({ state: "completed", run: 1, text: "finished" });
    const sessions = (method) =>
      log()
        .sent(method)
        .map(({ sessionId }) => sessionId);
    expect(sessions("session/resume").sort()).toEqual(sessions("session/prompt").slice(0, 3).sort());
    expect(log().prompts.slice(3).join()).not.toContain("task");
  });

  test("with no known reset it backs off, fails within a bound, and can be cancelled meanwhile", async () => {
    const always = defineAgent(async () => Promise.reject(new Error("Rate limit exceeded")));
    const { brood, clock } = await world({ agents: { always }, onLimit: "wait" });
    const [child, other] = [
      await brood.spawn({ agent: "always", prompt: "x" }),
      await brood.spawn({ agent: "always", prompt: "x" }),
    ];
    await settle();
    expect((await other.cancel()).state).toBe("cancelled");
    const waits = [];
    for (let { waiting } = await child.show(); waiting; { waiting } = await child.show()) {
      waits.push((Date.parse(waiting.until) - clock.now()) / 60_000);
      clock.advance(waits.at(-1) * 60_000);
      await settle();
    }
    expect(waits).toEqual([1, 2, 4, 8, 16, ...Array(11).fill(30)]);
    expect((await child.wait()).error.kind).toBe("rate_limit");
  });

  test("a correction ends the parking at once", async () => {
    const { brood } = await world({ agents: { agent: limited().agent } });
    const child = await brood.spawn({ agent: "agent", prompt: "x", onLimit: "wait" });
    await parked(child);
    expect((await (await child.send("topped up", { now: true })).wait()).text).toBe("finished");
  });

  test("a parked run outlives the daemon's death, and goes on once a caller brings an environment", async () => {
    const error = { code: -32603, message: "Usage limit reached. Resets in 1 hour." };
    const cli = new Cli().agents({
      agent: { turns: [{ when: "has reset", steps: [{ say: "finished" }] }, { steps: [{ error }] }] },
    });
    await cli.background("night", "--on-limit", "wait");
    const { waiting } = await cli.until("night", { waiting: { on: "provider" } });
    process.kill(await cli.daemonPid(), "SIGKILL");
    await cli.until("night", { waiting });
    expect(await cli.json("send", "night", "--now", "go")).toMatchObject([{ run: 1, text: "finished" }]);
  });
});

describe("--fallback", () => {
  test("hands over the whole task and what was done; the one report names who finished", async () => {
    const [first, second] = [limited(), spare()];
    const { brood } = await world({
      agents: { first: first.agent, missing: { command: ["no-such-program"] }, second: second.agent },
    });
    const prompt = `the task ${"in detail ".repeat(3000)}to its end`;
    const child = await brood.spawn({ agent: "first", prompt, fallback: ["missing", "second:b:c"], background: true });
    expect(await brood.inbox("user", { wait: true })).toMatchObject([
      {
        state: "completed",
        agent: "second",
        text: "spare did it",
        warnings: [expect.stringContaining("quota"), expect.stringContaining("launch")],
      },
    ]);
    const [told] = second.log().prompts;
    expect(told).toContain(prompt);
    expect(told).toMatch(/\(completed\): Edit a\.ts.*Do not repeat/s);
    expect(await child.show()).toMatchObject({ agent: "second", model: "b:c", run: 1, unread: 0 });
  });

  test("tells a function that takes over what the task was", async () => {
    const { brood, turnOf } = await world({ agents: { first: limited().agent } });
    const child = await brood.spawn({ agent: "first", prompt: "the task", fallback: ["puppet"] });
    expect((await turnOf(child)).text).toContain("The task was:\n\nthe task");
  });

  test("gives a fork's heir the fork's task, and not its source's session", async () => {
    const log = join(scratch(), "log");
    const error = { code: -32603, message: "Insufficient balance" };
    const turns = [{ when: "own task$", steps: [{ error }] }, { steps: [{ echo: true }] }];
    const agent = scriptedAgent({
      log,
      turns,
      models: ["a", "b"],
      capabilities: { sessionCapabilities: { fork: {} } },
    });
    const { brood } = await world({ agents: { agent } });
    const source = await brood.spawn({ agent: "agent", prompt: "x" });
    await source.wait();
    const fork = await brood.spawn({ fork: source.id, prompt: "its own task", fallback: ["agent:b"] });
    expect((await fork.wait()).text).toContain("Prompt: its own task");
    expect(readLog(log).sent("session/fork")).toHaveLength(1);
  });

  test("is not used for a failure of the task itself", async () => {
    const { start } = await world({ agents: { second: spare().agent } });
    const [child, turn] = await start({ fallback: ["second"] });
    turn.fail("my own bug");
    expect(await child.wait()).toMatchObject({ state: "failed", agent: "puppet" });
  });

  test.each([
    ["is used", "before", [], { state: "completed", agent: "second" }],
    ["is not used", "after", [{ tool: "Edit a.ts" }], { state: "failed", error: { kind: "unknown" } }],
  ])("%s for a provider's unknown error that comes %s any work", async (_, __, work, report) => {
    const first = scriptedAgent({ turns: [{ steps: [...work, { error: { code: -32603, message: "Code 7731" } }] }] });
    const { brood } = await world({ agents: { first, second: defineAgent(async () => "Done") } });
    const child = await brood.spawn({ agent: "first", prompt: "x", fallback: ["second"] });
    expect(await child.wait()).toMatchObject(report);
  });

  test("is used when an agent reports that its model gave no answer, but not for a silent turn", async () => {
    const error = { code: -32603, message: "The model gave no answer" };
    const agents = {
      first: scriptedAgent({ turns: [{ steps: [{ error }] }] }),
      second: scriptedAgent({ turns: [{ steps: [] }] }),
      third: defineAgent(async () => "Done"),
    };
    const { brood } = await world({ agents });
    const child = await brood.spawn({ agent: "first", prompt: "x", fallback: ["second", "third"] });
    expect(await child.wait()).toMatchObject({ state: "failed", agent: "second", error: { kind: "empty" } });
  });

  test("is used for a model API's unknown error in a function, whatever an earlier turn did", async () => {
    const rejected = Object.assign(new Error("400 Code 7731"), { status: 400, type: "invalid_request_error" });
    const first = defineAgent(async function* () {
      yield { kind: "tool", text: "Edit a.ts" };
      throw new Error("Insufficient balance");
    });
    const agents = {
      first,
      second: defineAgent(() => Promise.reject(rejected)),
      third: defineAgent(async () => "Done"),
    };
    const { brood } = await world({ agents });
    const child = await brood.spawn({ agent: "first", prompt: "x", fallback: ["second", "third"] });
    expect(await child.wait()).toMatchObject({ state: "completed", agent: "third" });
  });

  test("is inherited from the parent, and refused at the start if it names no agent", async () => {
    const { brood, start } = await world({ agents: { first: limited().agent, second: spare().agent } });
    const [, turn] = await start({ fallback: ["second"] });
    expect((await (await turn.spawn({ agent: "first", prompt: "x" })).wait()).agent).toBe("second");
    await expect(brood.spawn({ prompt: "x", fallback: ["nobody"] })).rejects.toThrow("nobody");
  });
});

test("while a limit is known to hold, siblings on that model are not started into it", async () => {
  const [first, second] = [limited(), spare()];
  const { brood, clock } = await world({ agents: { first: first.agent, second: second.agent } });
  const spawn = (options) => brood.spawn({ agent: "first", prompt: "x", ...options });
  const { error } = await (await spawn()).wait();
  const [refused, moved, waiting] = [
    await spawn(),
    await spawn({ fallback: ["second"] }),
    await spawn({ onLimit: "wait" }),
  ];
  expect((await refused.wait()).error).toMatchObject({ kind: "quota", provider: error.provider });
  expect((await moved.wait()).agent).toBe("second");
  expect(second.log().prompts).toEqual([expect.stringMatching(/^x\n/)]);
  await parked(waiting);
  expect(first.log().starts).toHaveLength(1);

  await waiting.cancel();
  clock.advance(2 * HOUR);
  await (await spawn()).wait();
  expect(first.log().starts).toHaveLength(2);
});

test("a person's new command is tried whatever limit is known, while queued work is held back", async () => {
  const first = limited();
  const cli = new Cli();
  writeFileSync(cli.path("config.json"), JSON.stringify({ defaultAgent: "first", agents: { first: first.agent } }));
  const program = await connect({ home: cli.home });
  onTestFinished(() => program.close());
  writeFileSync(cli.path("rows.txt"), "a\nb\nc");
  await cli.run("map", "rows.txt", "-p", "{}", "--concurrency", "1");
  expect(first.log().starts).toHaveLength(1);
  expect(await cli.json("run", "topped up")).toMatchObject([{ state: "completed" }]);
});

test("parked siblings are not started into a new limit that the first of them meets", async () => {
  const log = join(scratch(), "log");
  const error = { code: -32603, message: "Usage limit reached. Resets in 2 hours." };
  const agent = scriptedAgent({ log, turns: [{ steps: [{ error }] }] });
  const { brood, clock } = await world({ agents: { agent }, onLimit: "wait", limits: { concurrency: 1 } });
  const children = await Promise.all([1, 2, 3].map(() => brood.spawn({ agent: "agent", prompt: "x" })));
  for (const child of children) await parked(child);
  clock.advance(2 * HOUR);
  const until = new Date(clock.now() + 2 * HOUR).toISOString();
  await expect
    .poll(async () => (await brood.list()).map(({ waiting }) => waiting?.until))
    .toEqual([until, until, until]);
  expect(readLog(log).starts).toHaveLength(2);
});

test("a tool call whose arguments never arrive is a stall", async () => {
  const begun = { sessionUpdate: "tool_call", toolCallId: "1", title: "Edit", status: "pending", rawInput: {} };
  const { brood, clock } = await world({
    agents: { agent: scriptedAgent({ turns: [{ steps: [{ update: begun }, { hold: true }] }] }) },
  });
  const child = await brood.spawn({ agent: "agent", prompt: "x", stallTimeout: "1m" });
  for await (const { kind } of child.messages()) if (kind === "tool") break;
  clock.advance(60_000);
  expect((await child.wait()).error.kind).toBe("stalled");
});

describe("a budget", () => {
  const spender = defineAgent(async function* (turn) {
    yield { kind: "usage", usage: { inputTokens: 60, outputTokens: 0, costUsd: 0.6 } };
    yield turn.text;
  });

  test.each([{ maxCost: 1 }, { maxTokens: 100 }])(
    "of %j stops the whole tree, and lets nothing more start",
    async (budget) => {
      const { brood, start } = await world({ agents: { spender } });
      const [lead, turn] = await start(budget);
      const [idle] = await start({ background: true }, turn);
      const [stranger] = await start();
      expect((await (await turn.spawn({ agent: "spender", prompt: "one" })).wait()).state).toBe("completed");
      await turn.spawn({ agent: "spender", prompt: "two", background: true });
      for (const child of [lead, idle]) expect((await child.wait()).error.kind).toBe("budget");
      await settle();
      expect((await (await lead.send("more")).wait()).error.kind).toBe("budget");
      expect(await brood.list()).toMatchObject([{ id: stranger.id }]);
      expect((await lead.show()).treeUsage).toEqual({ inputTokens: 120, costUsd: 1.2 });
    },
  );

  /** An agent that tells these figures in each turn. */
  const telling = (usage?: object, models = ["unlisted"]) =>
    scriptedAgent({ models, turns: [{ steps: [...(usage ? [{ usage }] : []), { say: "done" }] }] });
  const lostCount = (words: string) => ({ error: { kind: "budget", message: expect.stringContaining(words) } });

  test("is refused at the start for a model with no price, as the agent, a descendant, a fallback or a reviewer", async () => {
    const { brood, start } = await world({ agents: { spender, blind: { command: ["unused"], dialect: "codex" } } });
    const [, turn] = await start({ maxCost: 1 });
    const blind = { agent: "blind", model: "unlisted", prompt: "x" };
    await expect(turn.spawn(blind)).rejects.toThrow("does not tell its cost, and no price is known for unlisted");
    for (const asked of [blind, { fallback: ["blind:unlisted"] }, { review: "blind:unlisted" }])
      await expect(brood.spawn({ agent: "spender", prompt: "x", maxCost: 1, ...asked })).rejects.toThrow(
        "--max-tokens",
      );
    expect(await brood.list({ all: true })).toHaveLength(1);
  });

  test("keeps a fallback from being prompted, if its session's model turns out to have no price", async () => {
    const { agent, log } = spare();
    const { brood } = await world({ agents: { first: limited().agent, blind: { ...agent, dialect: "codex" } } });
    const child = await brood.spawn({ agent: "first", prompt: "x", maxCost: 1, fallback: ["blind"] });
    expect(await child.wait()).toMatchObject(lostCount("no price is known for a,"));
    expect(JSON.stringify(log())).not.toContain("session/prompt");
  });

  test("counts the estimated cost of a fallback that tells only tokens", async () => {
    const spare = telling({ inputTokens: 1_000_000 }, ["openai/gpt-5"]);
    const { brood } = await world({ agents: { first: limited().agent, spare } });
    const child = await brood.spawn({ agent: "first", prompt: "x", maxCost: 1, fallback: ["spare"] });
    expect(await child.wait()).toMatchObject({ error: { kind: "budget" }, usage: { costUsd: 1.25, estimated: true } });
    expect(await brood.usage()).toMatchObject([
      { group: "spare", costUsd: 1.25, estimated: true, unpriced: 0 },
      { group: "first", unpriced: 1 },
    ]);
  });

  test("takes a cost that is told in place of an estimate", async () => {
    const { brood } = await world({ agents: { paid: telling({ inputTokens: 1_000_000, costUsd: 0.5 }, ["gpt-5"]) } });
    const { usage } = await (await brood.spawn({ agent: "paid", prompt: "x", maxCost: 1 })).wait();
    expect(usage).toEqual({ inputTokens: 1_000_000, costUsd: 0.5 });
  });

  test.each([
    ["nothing", undefined, { maxCost: 1 }, "--max-cost cannot hold it"],
    ["nothing", undefined, { maxTokens: 100 }, "--max-tokens cannot hold it"],
    ["tokens that have no price", { inputTokens: 5 }, { maxCost: 1 }, "no price is known for unlisted"],
    ["only a cost", { costUsd: 0.1 }, { maxTokens: 100 }, "does not tell its tokens"],
  ])("stops the tree once a descendant has told %s (%j under %j)", async (_, usage, budget, words) => {
    const { start } = await world({ agents: { blind: telling(usage) } });
    const [lead, turn] = await start(budget);
    await turn.spawn({ agent: "blind", prompt: "x", background: true });
    expect(await lead.wait()).toMatchObject(lostCount(words));
  });

  test("does not advise a larger budget for a task that it cannot count", async () => {
    const { brood } = await world({ agents: { blind: telling(undefined) } });
    await (await brood.spawn({ agent: "blind", prompt: "x", maxCost: 1, job: "night" })).wait();
    expect(await brood.job("night").tasks()).toMatchObject([{ reason: expect.stringContaining("Use --max-tokens") }]);
  });

  test("prices a function's tokens by its model, and stops it if there is none", async () => {
    const counter = defineAgent(async function* () {
      yield { kind: "usage", usage: { inputTokens: 1000 } };
      yield "done";
    });
    const { brood } = await world({ agents: { counter } });
    const run = async (model?: string) =>
      (await brood.spawn({ agent: "counter", prompt: "x", maxCost: 1, model })).wait();
    expect(await run("gpt-5")).toMatchObject({ state: "completed", usage: { costUsd: 0.00125, estimated: true } });
    expect(await run()).toMatchObject(lostCount("does not tell its cost"));
  });
});

test("of a child silent in a tool call, one awaiting permission and one with nothing open, only the last stalls", async () => {
  const working = { sessionUpdate: "tool_call", toolCallId: "1", title: "make", status: "in_progress" };
  const agent = scriptedAgent({
    turns: [
      { when: "tool", steps: [{ update: working }, { say: "…" }, { hold: true }] },
      { when: "ask", steps: [{ say: "…" }, { ask: "a.ts", kind: "edit" }] },
      { steps: [{ say: "…" }, { hold: true }] },
    ],
  });
  const { brood, clock } = await world({ agents: { agent }, permissionTimeout: "1h" });
  const children = await Promise.all(
    ["tool", "ask", "silent"].map((prompt) => brood.spawn({ agent: "agent", prompt })),
  );
  for (const child of children) for await (const { kind } of child.messages()) if (kind === "text") break;
  await expect.poll(async () => (await children[1].show()).waiting?.on).toBe("permission");
  const notices = () =>
    Promise.all(
      children.map(async (child) => (await transcript(child)).filter(({ kind }) => kind === "notice").length),
    );

  clock.advance(299_999);
  expect(await notices()).toEqual([0, 0, 0]);
  clock.advance(600_000);
  expect(await notices()).toEqual([0, 0, 1]);
  expect(await brood.list()).toHaveLength(3);
  clock.advance(1);
  expect((await children[2].wait()).error.kind).toBe("stalled");
  expect(await brood.list()).toHaveLength(2);
});
