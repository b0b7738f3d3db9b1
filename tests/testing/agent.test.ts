import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { type Script, type Step, scriptedAgent } from "../../src/testing/index.js";
import { isRunning } from "../support/processes.js";

function launch(script: Partial<Script>) {
  const { command, env } = scriptedAgent({ turns: [], ...script });
  const child = spawn(command[0], [...command.slice(1), "--port", "1"], { env: { PATH: process.env.PATH, ...env } });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  const messages = [];
  const stderr: string[] = [];
  createInterface(child.stdout).on("line", (line) => messages.push(JSON.parse(line)));
  createInterface(child.stderr).on("line", (line) => stderr.push(line));
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let calls = 0;
  async function call(method: string, params: object = {}) {
    const id = ++calls;
    send({ id, method, params });
    await expect.poll(() => messages.some((message) => message.id === id)).toBe(true);
    return messages.find((message) => message.id === id);
  }
  const updates = () => messages.flatMap((message) => message.params?.update ?? []);
  const said = () => updates().flatMap((update) => update.content?.text ?? []);
  return { child, closed, messages, stderr, send, call, updates, said };
}

async function openSession(steps: Step[], script: Partial<Script> = {}) {
  const agent = launch({ turns: [{ steps }], ...script });
  const { sessionId } = (await agent.call("session/new", { cwd: tmpdir(), mcpServers: [] })).result;
  const promptOf = (text: string) => ({ sessionId, prompt: [{ type: "text", text }] });
  return {
    ...agent,
    sessionId,
    prompt: (text = "go") => agent.call("session/prompt", promptOf(text)),
    begin: () => agent.send({ id: "begun", method: "session/prompt", params: promptOf("go") }),
    cancel: () => agent.send({ method: "session/cancel", params: { sessionId } }),
  };
}

function scratchFile(): string {
  const folder = mkdtempSync(join(tmpdir(), "brood-scripted-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "file");
}

test("a prompt plays the first turn that matches it", async () => {
  const turns = [{ when: "^b", steps: [{ say: "bee" }] }, { steps: [{ echo: true as const }] }];
  const agent = await openSession([], { turns });
  expect((await agent.prompt("b")).result).toEqual({ stopReason: "end_turn" });
  await agent.prompt("ab");
  expect(agent.said()).toEqual(["bee", "ab"]);
});

test("thoughts, tools and plans become updates, cost accumulates and tokens ride on the reply", async () => {
  const usage = { inputTokens: 3, outputTokens: 4, costUsd: 0.25 };
  const agent = await openSession([{ think: "hm" }, { tool: "ls" }, { plan: ["a"] }, { usage }, { usage }]);
  expect((await agent.prompt()).result.usage).toEqual({ inputTokens: 6, outputTokens: 8, totalTokens: 14 });
  expect(agent.updates()).toMatchObject([
    { sessionUpdate: "agent_thought_chunk", content: { text: "hm" } },
    { sessionUpdate: "tool_call", title: "ls" },
    { sessionUpdate: "tool_call_update", status: "completed" },
    { sessionUpdate: "plan", entries: [{ content: "a" }] },
    { cost: { amount: 0.25, currency: "USD" } },
    { cost: { amount: 0.5, currency: "USD" } },
  ]);
});

test.each([
  ["allow_once", "yes"],
  ["reject_once", "no"],
])("a permission request answered %s plays its own branch", async (optionId, text) => {
  const agent = await openSession([{ ask: "rm", allowed: [{ say: "yes" }], denied: [{ say: "no" }] }]);
  agent.begin();
  await expect.poll(() => agent.messages.at(-1).method).toBe("session/request_permission");
  agent.send({ id: agent.messages.at(-1).id, result: { outcome: { outcome: "selected", optionId } } });
  await expect.poll(agent.said).toEqual([text]);
});

test.each([
  ["generic", { stopReason: "cancelled" }],
  ["opencode", { stopReason: "end_turn", usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } }],
] as const)("a cancel stops the steps and is answered once, as the %s dialect does", async (dialect, result) => {
  const agent = await openSession([{ hold: true }, { say: "never" }], { dialect });
  agent.begin();
  agent.cancel();
  agent.child.stdin.end();
  expect(await agent.closed).toEqual([0, null]);
  expect(agent.messages.slice(1)).toEqual([{ jsonrpc: "2.0", id: "begun", result }]);
});

test("an agent that ignores a cancel goes on to its end", async () => {
  const gate = scratchFile();
  const agent = await openSession([{ until: gate }, { say: "still here" }], { ignoreCancel: true });
  agent.begin();
  agent.cancel();
  await agent.call("ping");
  writeFileSync(gate, "");
  await expect.poll(agent.said).toEqual(["still here"]);
});

test("steps after an answer still run, and an exit loses no output", async () => {
  const late = "x".repeat(100_000);
  const error = { code: 1, message: "no" };
  const agent = await openSession([{ error }, { say: late }, { reply: "refusal" }, { exit: 7 }, { say: "never" }]);
  agent.begin();
  expect(await agent.closed).toEqual([7, null]);
  expect(agent.messages.filter(({ id }) => id === "begun")).toMatchObject([
    { error },
    { result: { stopReason: "refusal" } },
  ]);
  expect(agent.said()).toEqual([late]);
});

test("a provider error is written as OpenCode writes it", async () => {
  const fixture = readFileSync(new URL("../fixtures/opencode-stderr.jsonl", import.meta.url), "utf8");
  const { line, pendingSession } = JSON.parse(fixture.split("\n")[0]);
  const agent = await openSession([{ providerError: "5-hour usage limit reached. Resets in 4hr 19min." }]);
  await agent.prompt();
  const timeless = (text: string) => text.replace(/^timestamp=[\d-]+T[\d:.]+Z (\S+) run=\w+/, "$1");
  await expect
    .poll(() => agent.stderr.map(timeless))
    .toEqual([timeless(line).replace(pendingSession, agent.sessionId)]);
});

test("a command's output can be said, and a cancel ends the command", async () => {
  const pidFile = scratchFile();
  const agent = await openSession([
    { run: ["echo", "hi"], say: true },
    { run: ["sh", "-c", 'echo $$ >"$0"; exec sleep 60', pidFile] },
  ]);
  agent.begin();
  await expect.poll(() => readFileSync(pidFile, "utf8")).toMatch(/\n/);
  agent.cancel();
  await expect.poll(() => isRunning(Number(readFileSync(pidFile, "utf8")))).toBe(false);
  expect(agent.said()).toEqual(["hi\n"]);
});

test("an unknown step fails the turn by name", async () => {
  const agent = await openSession([JSON.parse('{"shout":"hi"}')]);
  expect((await agent.prompt()).error.message).toBe('Unknown step in the script: {"shout":"hi"}');
});

test("only a listed model can be chosen", async () => {
  const { call, sessionId } = await openSession([], { models: ["a", "b"] });
  const choose = (value: string) => call("session/set_config_option", { sessionId, configId: "model", value });
  expect((await choose("b")).result.configOptions[0].currentValue).toBe("b");
  expect((await choose("c")).error.code).toBe(-32602);
});

test.each([
  ["resume", "session/resume", undefined, []],
  ["load", "session/load", undefined, ["replayed history"]],
  ["fail", "session/resume", -32603, []],
  ["none", "session/resume", -32601, []],
] as const)("with resume set to %s, %s answers accordingly", async (resume, method, code, said) => {
  const agent = launch({ resume });
  const { agentCapabilities } = (await agent.call("initialize")).result;
  expect(agentCapabilities.loadSession).toBe(resume === "load");
  expect((await agent.call(method, { sessionId: "ses_old" })).error?.code).toBe(code);
  expect(agent.said()).toEqual(said);
});

test("the log holds the start and every message, even of a handshake that crashes", async () => {
  const log = scratchFile();
  const agent = launch({ log, handshake: "crash" });
  agent.send({ id: 1, method: "initialize" });
  expect(await agent.closed).toEqual([1, null]);
  const lines = readFileSync(log, "utf8").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { pid: agent.child.pid, argv: ["--port", "1"], env: { PATH: process.env.PATH } },
    { method: "initialize" },
  ]);
});
