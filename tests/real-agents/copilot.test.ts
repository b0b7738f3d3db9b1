import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { matrix, type Quirks } from "./matrix.js";
import { copilot } from "./offline/copilot.js";
import { callInTurn } from "./provider.js";

const quirks: Quirks = {
  edit: (path) => [{ name: "edit", input: { path, old_str: "hello", new_str: "bye" } }],
  shell: (command) => ({ name: "bash", input: { command, description: "A command" } }),
  model: { flag: "m2", sent: "m2" },
  subagentTool: "task",
};

matrix(copilot, quirks);

test("an answer that is worded like Copilot's own error is a success, and each turn's tokens count once", async () => {
  const content = "Error: 429 limit";
  const { run, json } = await setUp(copilot, () => ({ content, usage: { prompt_tokens: 100, completion_tokens: 10 } }));
  const record = { state: "completed", text: content, usage: { inputTokens: 100, outputTokens: 10 } };

  const first = await run("What does the log say?");
  expect(first).toMatchObject({ code: 0, record });
  expect(await json("send", first.record.child, "And now?")).toMatchObject({ code: 0, record });
});

test("--deny-all lets it use the delegation tools, and stops what its variables and flags allow", async () => {
  const calls = [{ name: "brood-wait_agents", input: {} }, quirks.shell("rm a.txt")];
  const { run, configure, write, read, requests } = await setUp(copilot, callInTurn(calls, "Finished."));
  configure({ agents: { copilot: { env: { COPILOT_ALLOW_ALL: "true" } } } });
  write("a.txt", "hello\n");

  const { record } = await run("Remove a.txt", "--deny-all");
  expect(read("a.txt")).toBe("hello\n");
  expect(record).toMatchObject({ error: { kind: "denied" }, warnings: [expect.stringContaining("rm a.txt")] });
  expect(requests).toHaveLength(2);

  configure({ agents: { copilot: { command: ["copilot", "--acp", "--yolo"] } } });
  expect((await run("Remove a.txt", "--deny-all")).record).toMatchObject({
    error: { kind: "launch", hint: expect.stringContaining("--yolo") },
  });
});
