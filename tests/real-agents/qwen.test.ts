import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { matrix, type Quirks } from "./matrix.js";
import { copilot } from "./offline/copilot.js";
import { qwen } from "./offline/qwen.js";
import { callInTurn, refuse } from "./provider.js";

const quirks: Quirks = {
  edit: (file_path) => [
    { name: "read_file", input: { file_path } },
    { name: "edit", input: { file_path, old_string: "hello", new_string: "bye" } },
  ],
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  model: { flag: "m2", sent: "m2" },
  subagentTool: "agent",
};

matrix(qwen, quirks);

test("a long sleep, of which it gives no sign, goes to the fallback at the stall limit", async () => {
  const { run } = await setUp(qwen, () => refuse(429, "Slow down", 14_400), [copilot, () => "Taken over."]);

  expect(await run("Hello", "--stall-timeout", "8", "--fallback", "copilot")).toMatchObject({
    code: 0,
    record: { agent: "copilot", text: "Taken over." },
  });
});

test("--deny-all lets it use the delegation tools, and stops what its mode and settings allow", async () => {
  const calls = [{ name: "mcp__brood__wait_agents", input: {} }, quirks.shell("rm a.txt")];
  const { run, configure, write, read, requests } = await setUp(qwen, callInTurn(calls, "Finished."));
  configure({ agents: { qwen: { command: ["qwen", "--acp", "--yolo"] } } });
  write("a.txt", "hello\n");
  write(".qwen/settings.json", JSON.stringify({ permissions: { allow: ["Bash"] } }));

  const { record } = await run("Remove a.txt", "--deny-all");
  expect(read("a.txt")).toBe("hello\n");
  expect(record).toMatchObject({ error: { kind: "denied" }, warnings: [expect.stringContaining("rm a.txt")] });
  expect(requests[0]?.tools).toContain("mcp__brood__spawn_agent");
  expect(record.usage.inputTokens).toBeGreaterThan(0);
});
