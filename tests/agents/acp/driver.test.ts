import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { isRunning } from "../../support/processes.js";
import { readLog, scratch, transcript, world } from "../../support/world.js";

async function scripted(script, spawn = {}) {
  const log = join(scratch(), "log");
  const agent = scriptedAgent({ log, ...(Array.isArray(script) ? { turns: [{ steps: script }] } : script) });
  const here = await world({ agents: { agent } });
  const child = await here.brood.spawn({ agent: "agent", prompt: "the task", ...spawn });
  return { ...here, child, log: () => readLog(log) };
}

test("text, thoughts, tool calls, plans and usage are recorded in order", async () => {
  const { child, log } = await scripted([
    { think: "hm" },
    { say: "Looking." },
    { plan: ["read"] },
    { tool: "Read a.ts", kind: "read" },
    { say: "Draft", messageId: "a" },
    { say: "Final", messageId: "b" },
    { usage: { inputTokens: 7, outputTokens: 3, costUsd: 0.25 } },
    { usage: { costUsd: 0.25 } },
  ]);
  expect(await child.wait()).toMatchObject({ text: "Final", usage: { inputTokens: 7, outputTokens: 3, costUsd: 0.5 } });
  expect(await transcript(child)).toMatchObject([
    { kind: "prompt", text: "the task" },
    { kind: "thought", text: "hm" },
    { kind: "text", text: "Looking." },
    { kind: "notice", data: { plan: [{ content: "read" }] } },
    { kind: "tool", data: { title: "Read a.ts", kind: "read" } },
    { kind: "tool", data: { status: "completed" } },
    { kind: "text", text: "Draft" },
    { kind: "text", text: "Final" },
    { kind: "outcome" },
  ]);
  expect(log().prompts).toEqual([expect.stringMatching(/^the task.*Your last message is all that it gets/s)]);
});

test("a child gets its caller's environment, less the markers and secrets of an agent above", async () => {
  for (const name of ["MINE", "CLAUDECODE", "OPENCODE_SERVER_PASSWORD", "BROOD_INBOX"]) vi.stubEnv(name, "above");
  const { child, log, home } = await scripted([{ say: "ok" }]).finally(() => vi.unstubAllEnvs());
  await child.wait();
  const [{ env }] = log().starts;
  expect(Object.keys(env).filter((name) => env[name] === "above")).toEqual(["MINE"]);
  expect(env).toMatchObject({ BROOD_CHILD_ID: child.id, BROOD_HOME: home });
});

test.each([
  ["refusal", [{ say: "no" }, { reply: "refusal" }]],
  ["truncated", [{ say: "half" }, { reply: "max_tokens" }]],
  ["empty", []],
  ["protocol", [{ say: "hi" }, { reply: "banana" }]],
  ["auth", [{ error: { code: -32000, message: "Log in first" } }]],
  ["overloaded", [{ error: { code: -32603, message: "Internal error", data: { details: "Overloaded" } } }]],
])("a turn that ends as %s is no success", async (kind, steps) => {
  const { child } = await scripted(steps);
  expect(await child.wait()).toMatchObject({ state: "failed", error: { kind, hint: expect.any(String) } });
});

test("a crash is explained by the last of stderr, sanitized, and keeps what was written", async () => {
  const { child } = await scripted([{ say: "half" }, { stderr: "boom at https://x.example/?key=1" }, { exit: 7 }]);
  expect(await child.wait()).toMatchObject({
    text: "half",
    error: { kind: "crashed", message: "The agent exited with code 7 in the middle of its turn. boom at [url]" },
  });
});

describe("a launch", () => {
  test("of a missing program names it, and the prompt is not lost", async () => {
    const first = await world({ agents: { agent: { command: ["no-such-program"] } } });
    const child = await first.brood.spawn({ agent: "agent", prompt: "the task" });
    expect((await child.wait()).error).toMatchObject({
      kind: "launch",
      message: "The program no-such-program was not found.",
    });
    await first.brood.close();
    const agent = scriptedAgent({ turns: [{ steps: [{ echo: true }] }] });
    const { brood } = await world({ home: first.home, agents: { agent } });
    expect((await (await (await brood.get(child.id)).send("try again")).wait()).text).toMatch(/^the task\n\ntry again/);
  });

  test("that never finishes the handshake fails at its deadline", async () => {
    const { child, clock, log } = await scripted({ handshake: "hang", turns: [] });
    await expect.poll(() => log().sent("initialize")).toHaveLength(1);
    clock.advance(60_000);
    expect((await child.wait()).error).toMatchObject({
      kind: "launch",
      message: expect.stringContaining("within 60 s"),
    });
    expect(isRunning(log().starts[0].pid)).toBe(false);
  });

  test("can be cancelled", async () => {
    const { child, clock, log } = await scripted({ handshake: "hang", turns: [] });
    await expect.poll(() => log().sent("initialize")).toHaveLength(1);
    expect((await child.cancel()).state).toBe("cancelled");
    expect(isRunning(log().starts[0].pid)).toBe(false);
    expect(clock.pending).toEqual([]);
  });

  test("picks the model, or says which there are", async () => {
    const script = { models: ["small", "big"], turns: [{ steps: [{ say: "ok" }] }] };
    const { brood, child, log } = await scripted(script, { model: "big" });
    await child.wait();
    expect(log().sent("session/set_config_option")).toMatchObject([{ configId: "model", value: "big" }]);
    expect((await child.show()).model).toBe("big");
    const wrong = await brood.spawn({ agent: "agent", prompt: "x", model: "huge" });
    expect((await wrong.wait()).error).toMatchObject({ kind: "model", hint: "It offers small, big." });
  });
});

describe("a cancel", () => {
  test("that the agent answers with end_turn and zero usage is cancelled, with usage unknown", async () => {
    const { child } = await scripted({ dialect: "opencode", turns: [{ steps: [{ say: "half" }, { hold: true }] }] });
    for await (const { kind } of child.messages()) if (kind === "text") break;
    await child.cancel();
    const report = await child.wait();
    expect(report).toMatchObject({ state: "cancelled", text: "half" });
    expect(report).not.toHaveProperty("usage");
  });

  test("that is ignored, by an agent that ignores SIGTERM too, ends its process", async () => {
    const { child, clock, log } = await scripted({
      ignoreCancel: true,
      stubborn: true,
      turns: [{ steps: [{ hold: true }] }],
    });
    await expect.poll(() => log().prompts).toHaveLength(1);
    const cancelling = child.cancel();
    await expect.poll(() => log().sent("session/cancel")).toHaveLength(1);
    expect(isRunning(log().starts[0].pid)).toBe(true);
    clock.advance(2000);
    expect((await cancelling).state).toBe("cancelled");
    expect(isRunning(log().starts[0].pid)).toBe(false);
  });
});

describe("a follow-up", () => {
  const turns = [
    { when: "follow up$", steps: [{ say: "second" }] },
    { steps: [{ tool: "Edit a.ts" }, { say: "first" }] },
  ];

  test.each(["resume", "load"])("goes to the agent's own session by session/%s", async (resume) => {
    const { child, log } = await scripted({ resume, turns });
    await child.wait();
    expect(await (await child.send("follow up")).wait()).toEqual(
      expect.not.objectContaining({ warnings: expect.anything() }),
    );
    expect(log().sent(`session/${resume}`)).toMatchObject([{ sessionId: log().sent("session/prompt")[0].sessionId }]);
    expect(log().prompts[1]).toBe("follow up");
    expect((await transcript(child)).filter(({ kind }) => kind === "text").map(({ text }) => text)).toEqual([
      "first",
      "second",
    ]);
  });

  test.each(["none", "fail"])("is rebuilt from the transcript, with a warning, when resuming is %s", async (resume) => {
    const { child, log } = await scripted({ resume, turns });
    await child.wait();
    const report = await (await child.send("follow up")).wait();
    expect(report).toMatchObject({ text: "second", warnings: [expect.stringContaining("rebuilt")] });
    expect(log().prompts[1]).toMatch(/Prompt: the task.*\(completed\): Edit a\.ts.*Agent: first.*follow up$/s);
    expect(log().prompts[1].match(/follow up/g)).toHaveLength(1);
  });

  test("to an agent that died between turns starts it again", async () => {
    const dying = [{ say: "…" }, { reply: "end_turn" }, { exit: 0 }];
    const { child, start, log } = await scripted({
      turns: [{ when: "brood-report", steps: [{ say: "back" }] }, { steps: dying }],
    });
    const [, below] = await start({ parent: child.id, background: true });
    await expect.poll(() => log().starts.map(({ pid }) => isRunning(pid))).toEqual([false]);
    below.end();
    expect(await child.wait()).toMatchObject({ state: "completed", run: 1, text: "back" });
  });
});

describe("a permission request", () => {
  const asking = (kind) => [{ ask: "a.ts", kind, allowed: [{ say: "did it" }], denied: [] }];

  test.each([
    ["approve-all", "edit", "completed"],
    ["approve-reads", "read", "completed"],
    ["approve-reads", "edit", "failed"],
    ["deny-all", "read", "failed"],
  ])("under %s, for %s, ends %s", async (permissions, kind, state) => {
    const { child, log } = await scripted(asking(kind), { permissions, permissionTimeout: 0 });
    const report = await child.wait();
    expect([report.state, report.error?.kind]).toEqual([state, state === "failed" ? "denied" : undefined]);
    expect(log().answers[0].outcome.optionId).toMatch(state === "failed" ? /reject.once/ : /allow.once/);
  });

  test("that is denied is only a warning if the agent goes on to report", async () => {
    const { child } = await scripted([{ ask: "a.ts", kind: "edit", denied: [{ say: "I could not" }] }], {
      permissions: "deny-all",
    });
    expect(await child.wait()).toMatchObject({ state: "completed", warnings: [expect.stringContaining("edit: a.ts")] });
  });

  test("that is open at a cancel is answered cancelled", async () => {
    const { brood, child, log } = await scripted({ ignoreCancel: true, turns: [{ steps: asking("edit") }] });
    await expect.poll(async () => (await child.show()).waiting?.on).toBe("permission");
    const { request } = (await child.show()).waiting;
    await child.cancel();
    expect(log().answers).toEqual([{ outcome: { outcome: "cancelled" } }]);
    await expect(brood.approve(request)).rejects.toMatchObject({ code: "not_found" });
  });
});
