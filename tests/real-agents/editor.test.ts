import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { startEditor } from "../surfaces/editor/editor.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { opencode } from "./offline/opencode.js";
import { callThenSay, type ModelRequest, refuse } from "./provider.js";

const DONE = { stopReason: "end_turn" };
const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
const taskOf = ({ messages }: ModelRequest) =>
  /TASK-(\w+)/.exec(messages.findLast(({ role, text }) => role === "user" && text.includes("TASK-")).text)[1];

test("an editor edits, plans, delegates, cancels, meets a usage limit and comes back, around OpenCode", async () => {
  const { project, env, requests, write, read, configure, processes } = await setUp(opencode, (request) => {
    const task = taskOf(request);
    if (task === "LIMITED") return refuse(429, "Usage limit reached", 4 * 60 * 60);
    if (task === "SLOW") return call("bash", { command: "sleep 600", description: "Sleep" });
    if (request.toolResult !== undefined) return `After ${task}.`;
    if (task === "EDIT") return call("write", { filePath: `${project}/a.txt`, content: `edit ${requests.length}\n` });
    return call("brood_spawn_agent", { prompt: "Look around", subagent_type: "scout" });
  });
  configure({ agents: { scout: scriptedAgent({ turns: [{ steps: [{ say: "All quiet." }] }] }) } });
  write("a.txt", "hello\n");
  const editor = await startEditor({ cwd: project, env }, "-a", "opencode");
  const { sessionId, configOptions, modes } = await editor.open();
  expect(configOptions).toContainEqual(expect.objectContaining({ id: "model", currentValue: "mock/m1" }));
  expect(modes).toMatchObject({ currentModeId: "build", availableModes: [{ id: "build" }, { id: "plan" }] });
  await expect.poll(() => editor.of("available_commands_update")).toHaveLength(1);

  // The plan mode's own denial holds, although the session's rules were made for the build mode.
  await editor.choose("model", "mock/m2");
  await editor.agent.request("session/set_mode", { sessionId, modeId: "plan" });
  expect(await editor.prompt("TASK-EDIT")).toEqual(DONE);
  expect([requests[0].model, editor.asked, read("a.txt")]).toEqual(["m2", [], "hello\n"]);

  await editor.choose("mode", "build");
  expect(await editor.prompt("TASK-EDIT")).toEqual(DONE);
  const diff = expect.objectContaining({ type: "diff", oldText: "hello\n", newText: "edit 3\n" });
  expect(editor.asked).toMatchObject([{ kind: "edit", content: [diff] }]);
  expect(read("a.txt")).toBe("edit 3\n");
  expect(editor.of("usage_update")).not.toEqual([]);

  expect(await editor.prompt("TASK-DELEGATE")).toEqual(DONE);
  expect(editor.calls().find(({ title }) => /^scout \w+: Look around$/.test(title))).toMatchObject({
    status: "completed",
    content: [{ content: { text: "All quiet." } }],
  });

  const slow = editor.prompt("TASK-SLOW");
  await expect.poll(() => processes().some(({ args }) => args.join(" ").endsWith("sleep 600"))).toBe(true);
  await editor.cancel();
  expect(await slow).toEqual({ stopReason: "cancelled" });

  await expect(editor.prompt("TASK-LIMITED")).rejects.toMatchObject({
    message: expect.stringMatching(/Usage limit reached.*The limit resets at /s),
    data: { kind: "quota", hint: expect.any(String), provider: { resetAt: expect.any(String) } },
  });
  await editor.choose("mode", "plan");
  expect(await editor.quit()).toBe(0);
  await expect.poll(() => processes().filter(({ args }) => args.includes("acp"))).toEqual([]);

  const later = await startEditor({ cwd: project, env });
  expect(await later.load(sessionId)).toMatchObject({ modes: { currentModeId: "plan" } });
  expect(later.said("user_message_chunk")).toBe("TASK-EDITTASK-EDITTASK-DELEGATETASK-SLOWTASK-LIMITED");
  expect(later.said()).toContain("After EDIT.After EDIT.After DELEGATE.");
  expect(await later.prompt("TASK-EDIT")).toEqual(DONE);
  expect([requests.at(-1).model, later.asked, read("a.txt")]).toEqual(["m2", [], "edit 3\n"]);
  expect(requests.at(-1).messages.map(({ text }) => text)).toContain("After DELEGATE.");
});

test("Claude's modes that approve by themselves are not offered, and it still asks in its plan mode", async () => {
  const { project, env } = await setUp(claude, callThenSay("Bash", { command: "touch made" }, "Made."));
  const editor = await startEditor({ cwd: project, env }, "-a", "claude");
  const { modes } = await editor.open();
  expect(modes).toMatchObject({ currentModeId: "default", availableModes: [{ id: "default" }, { id: "plan" }] });
  await expect(editor.choose("mode", "acceptEdits")).rejects.toThrow("Choose from default, plan.");
  await editor.choose("mode", "plan");
  expect(await editor.prompt("Hi")).toEqual(DONE);
  expect(editor.asked).toMatchObject([{ kind: "execute", rawInput: { command: "touch made" } }]);
  const { configOptions } = editor.of("config_option_update").at(-1);
  expect(configOptions).toContainEqual(expect.objectContaining({ id: "mode", currentValue: "plan" }));
});
