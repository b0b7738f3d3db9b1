import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../../support/cli.js";
import { readLog } from "../../support/world.js";
import { startEditor } from "./editor.js";

const editorOf = (cli: Cli, ...args: string[]) => startEditor({ cwd: cli.folder, env: cli.env }, ...args);
const DIFF = { type: "diff", path: "/a.txt", oldText: "a", newText: "b" };
const DONE = { stopReason: "end_turn" };
const spawnChild = (background: boolean) => ({
  call: "spawn_agent",
  args: { prompt: "Dig", subagent_type: "child", name: "digger", run_in_background: background },
});

test("a session is one child in one process, which gets the editor's things and leaves with the editor", async () => {
  const cli = new Cli();
  const log = cli.path("log");
  const commands = { sessionUpdate: "available_commands_update", availableCommands: [{ name: "go", description: "" }] };
  const steps = [
    { think: "Hm" },
    { plan: ["read"] },
    { update: commands },
    { update: { sessionUpdate: "tool_call", toolCallId: "t", title: "Edit", kind: "edit", content: [DIFF] } },
    { update: { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" } },
    { usage: { costUsd: 0.5 } },
    { say: "Done" },
  ];
  const capabilities = { promptCapabilities: { image: true, embeddedContext: true } };
  cli.agents({ lead: { log, models: ["m1", "m2"], capabilities, turns: [{ steps }] } });
  const editor = await editorOf(cli);
  const server = { name: "notes", command: "notes", args: [], env: [{ name: "KEY", value: "a-secret-key" }] };
  const { sessionId, configOptions } = await editor.open([server]);
  expect(configOptions).toMatchObject([{ id: "model", currentValue: "m1" }]);
  await expect(editor.choose("model", "m9")).rejects.toThrow("Model cannot be m9. Choose from m1, m2.");
  expect(await editor.choose("model", "m2")).toMatchObject({ configOptions: [{ currentValue: "m2" }] });

  const blocks = [
    { type: "image", mimeType: "image/png", data: "aGk=" },
    { type: "resource", resource: { uri: "zed://selection", mimeType: "text/x-c", text: "int a;" } },
    { type: "resource_link", name: "b.png", uri: "file:///b.png", mimeType: "image/png" },
  ];
  editor.updates.length = 0;
  expect(await editor.prompt("Look ", ...blocks)).toEqual(DONE);
  expect(editor.updates).toMatchObject([
    { sessionUpdate: "config_option_update", configOptions: [{ currentValue: "m2" }] },
    { sessionUpdate: "agent_thought_chunk", content: { text: "Hm" } },
    { sessionUpdate: "plan", entries: [{ content: "read", priority: "medium", status: "pending" }] },
    commands,
    { sessionUpdate: "tool_call", title: "Edit", kind: "edit" },
    { sessionUpdate: "tool_call_update", content: [DIFF] },
    { sessionUpdate: "tool_call_update", status: "completed", content: [DIFF] },
    { sessionUpdate: "usage_update", used: 1000, cost: { amount: 0.5 } },
    { sessionUpdate: "agent_message_chunk", content: { text: "Done" } },
  ]);
  await editor.prompt("Again");

  const agent = readLog(log);
  expect(agent.starts).toHaveLength(1);
  expect(agent.sent("session/new")).toMatchObject([{ mcpServers: [server, { name: "brood" }] }]);
  expect(agent.sent("session/set_config_option")).toMatchObject([{ value: "m2" }]);
  expect(agent.sent("session/prompt").map(({ prompt }) => prompt)).toEqual([
    [{ type: "text", text: "Look [image][zed://selection][file:///b.png]" }, ...blocks],
    [{ type: "text", text: "Again" }],
  ]);
  expect(await cli.json("ps", "--all")).toMatchObject([{ id: sessionId, model: "m2", run: 3, state: "completed" }]);
  expect(await cli.json("inbox")).toEqual([]);
  const stored = readdirSync(cli.home).filter((name) => name.startsWith("brood.db"));
  expect(stored.map((name) => readFileSync(join(cli.home, name), "latin1")).join("")).not.toContain("a-secret-key");

  expect(await editor.quit()).toBe(0);
  await expect.poll(() => isRunning(agent.starts[0].pid)).toBe(false);
});

test("the editor prompts again while a child works, is asked for that child, and hears the lead when it wakes", async () => {
  const cli = new Cli();
  const turns = [
    { when: "Delegate", steps: [spawnChild(true), { say: "Started." }] },
    { when: "brood-report", steps: [{ say: "It found gold." }] },
    { steps: [{ say: "Not yet." }] },
  ];
  cli.agents({ lead: { turns }, child: [cli.gate(), { ask: "Blast", kind: "execute", allowed: [{ say: "Gold" }] }] });
  const editor = await editorOf(cli);
  const { sessionId } = await editor.open();
  const card = () => editor.calls().find(({ title }) => /^child \w+: Dig$/.test(title));
  expect(await editor.prompt("Delegate")).toEqual(DONE);
  expect(card()).toMatchObject({ status: "in_progress" });
  expect(await editor.prompt("Well?")).toEqual(DONE);
  expect(editor.said()).toBe("Started.Not yet.");

  cli.open();
  await expect.poll(editor.said).toBe("Started.Not yet.\n\nIt found gold.");
  expect(editor.asked).toMatchObject([{ title: "digger: Blast", kind: "execute" }]);
  expect(card()).toMatchObject({ status: "completed", content: [{ content: { text: "Gold" } }] });
  await editor.quit();

  const later = await editorOf(cli);
  await later.load(sessionId);
  expect(later.said("user_message_chunk")).toBe("DelegateWell?");
  expect(later.said()).toBe("Started.Not yet.\n\nIt found gold.");
  expect(later.calls()).toContainEqual(card());
});

test("a cancel takes the foreground child and its request, and a denial only ends the turn", async () => {
  const cli = new Cli();
  const turns = [{ when: "Delegate", steps: [spawnChild(false)] }, { steps: [{ ask: "Edit", kind: "edit" }] }];
  cli.agents({ lead: { turns }, child: [{ ask: "Blast", kind: "execute" }] });
  const editor = await editorOf(cli);
  await editor.open();
  let withdrawn: Promise<unknown> | undefined;
  editor.decide = (signal) => {
    withdrawn = once(signal, "abort");
    return withdrawn.then(() => "deny");
  };
  const reply = editor.prompt("Delegate");
  await expect.poll(() => editor.asked).toHaveLength(1);
  await expect(editor.prompt("More")).rejects.toThrow("A prompt is still out");
  await editor.cancel();
  expect(await reply).toEqual({ stopReason: "cancelled" });
  await withdrawn;
  await expect.poll(() => editor.calls().map(({ status }) => status)).toEqual(["failed", "failed", "failed"]);

  const [atOnce] = await Promise.all([editor.prompt("Delegate"), editor.cancel()]);
  expect(atOnce).toEqual({ stopReason: "cancelled" });

  editor.decide = () => "deny";
  expect(await editor.prompt("Edit")).toEqual(DONE);
  expect(editor.said()).toContain("> Permission was denied (by a person) for edit: Edit");
});

test("the editor is shown what cannot be seen in a command and in a diff", async () => {
  const cli = new Cli();
  const content = [{ type: "diff", path: "a.txt", newText: "a\u{e0041}" }];
  cli.agents({
    lead: [{ ask: "ls\u00ad", kind: "execute", input: { command: "ls\u200b" }, content }, { say: "Done" }],
  });
  const editor = await editorOf(cli);
  await editor.open();
  await editor.prompt("Go");
  expect(editor.asked).toMatchObject([
    { title: "ls\\u00ad", rawInput: { command: "ls\\u200b" }, content: [{ newText: "a\\u{e0041}" }] },
  ]);
});

test("a session that has had no prompt is found again with its model, also after the daemon has stopped", async () => {
  const cli = new Cli();
  cli.agents({ lead: { log: cli.path("log"), models: ["m1", "m2"], turns: [{ steps: [{ echo: true }] }] } });
  const first = await editorOf(cli);
  const { sessionId } = await first.open();
  await first.choose("model", "m2");
  await first.quit();

  const editor = await editorOf(cli);
  await expect(editor.load("nobody")).rejects.toThrow("There is no child nobody.");
  expect(await editor.load(sessionId)).toMatchObject({ configOptions: [{ currentValue: "m2" }] });
  await cli.run("daemon", "stop");
  expect(await editor.prompt("Hello")).toEqual(DONE);
  expect(editor.said()).toBe("Hello");
  expect(readLog(cli.path("log")).sent("session/set_config_option").at(-1)).toMatchObject({ value: "m2" });
});

test("a mode that the agent enters by itself is shown, and the next turn does not undo it", async () => {
  const cli = new Cli();
  const options = ["plan", "code"].map((value) => ({ value, name: value }));
  const configOptions = [{ id: "mode", name: "Mode", type: "select", currentValue: "plan", options }];
  const steps = [
    { update: { sessionUpdate: "config_option_update", configOptions } },
    { update: { sessionUpdate: "current_mode_update", currentModeId: "code" } },
  ];
  const turns = [{ when: "Plan", steps: [...steps, { say: "Planned." }] }, { steps: [{ say: "Coded." }] }];
  cli.agents({ lead: { log: cli.path("log"), turns } });
  const editor = await editorOf(cli);
  await editor.open();
  await editor.prompt("Plan");
  expect(editor.of("current_mode_update")).toMatchObject([{ currentModeId: "code" }]);
  expect(await editor.prompt("Go")).toEqual(DONE);
  expect(readLog(cli.path("log")).sent("session/set_config_option")).toEqual([]);
});

test("an agent that cannot start, or is unknown, is the error of session/new", async () => {
  const cli = new Cli().agents({ lead: { handshake: "crash", turns: [] } });
  await expect((await editorOf(cli)).open()).rejects.toMatchObject({
    message: expect.stringContaining("Could not start lead"),
    data: { kind: "launch" },
  });
  await expect((await editorOf(cli, "-a", "nobody")).open()).rejects.toThrow(/nobody/);
});

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("a new thread opens after a usage limit, and a request that the editor cannot show is denied", async () => {
  const error = { code: -32603, message: "Usage limit reached. Resets in 2 hours." };
  const ask = { ask: "a.ts", kind: "edit", denied: [{ say: "Denied" }] };
  const cli = new Cli().agents({ lead: { turns: [{ when: "^Much", steps: [{ error }] }, { steps: [ask] }] } });
  const editor = await editorOf(cli);
  await editor.open();
  await expect(editor.prompt("Much")).rejects.toThrow("Usage limit");

  await editor.open();
  editor.decide = () => Promise.reject(new Error("No window"));
  expect(await editor.prompt("Little")).toEqual(DONE);
  expect(editor.said()).toContain("Denied");
});

test("a question is a form in an editor that has forms, and else is shown with the command that answers it", async () => {
  const question = { call: "ask_user", args: { question: "Which?", options: ["Red", "Blue"] }, say: true };
  const cli = new Cli().agents({ lead: [question] });
  const withForms = await startEditor({ cwd: cli.folder, env: cli.env, offers: { elicitation: { form: {} } } });
  withForms.fill = (form) => ({
    action: "accept",
    content: { option: form.requestedSchema.properties.option.enum[1] },
  });
  await withForms.open();
  expect(await withForms.prompt("Paint")).toEqual(DONE);
  expect(withForms.said()).toMatch(/"Which\?":\s+Blue/);

  const plain = await editorOf(cli);
  await plain.open();
  const reply = plain.prompt("Paint");
  await expect.poll(plain.said).toMatch(/Which\?.*- Red.*brood answer/s);
  await cli.run("answer", /brood answer (\w+)/.exec(plain.said())[1], "Green");
  expect(await reply).toEqual(DONE);
  expect(plain.said()).toMatch(/"Which\?":\s+Green/);
  expect(plain.asked).toEqual([]);
});
