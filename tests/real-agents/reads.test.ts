import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { copilot } from "./offline/copilot.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { qwen } from "./offline/qwen.js";
import { type Call, callInTurn } from "./provider.js";

const KEY = "DUMMY-KEY";
const call = (name: string, input: object): Call => ({ name, input });
const change = { old_string: "hello", new_string: "bye" };

/** Each agent's own tools. Claude searches with a command, and Codex reads with one too. */
const AGENTS = [
  {
    offline: claude,
    read: (file_path) => call("Read", { file_path }),
    search: (path) => call("Bash", { command: `grep -r hello ${path}` }),
    edit: (file_path) => call("Edit", { file_path, ...change }),
    shell: (command) => call("Bash", { command }),
    asks: ["execute", "edit", "execute"],
  },
  {
    offline: opencode,
    read: (filePath) => call("read", { filePath }),
    search: (path) => call("grep", { pattern: "hello", path }),
    edit: (filePath) => call("edit", { filePath, oldString: "hello", newString: "bye" }),
    shell: (command) => call("bash", { command, description: "A command" }),
  },
  {
    offline: codex,
    read: (path) => call("exec_command", { cmd: `cat ${path}` }),
    search: (path) => call("exec_command", { cmd: `grep -r hello ${path}` }),
    edit: (path) =>
      call("apply_patch", { patch: `*** Begin Patch\n*** Update File: ${path}\n@@\n-hello\n+bye\n*** End Patch` }),
    shell: (cmd) => call("exec_command", { cmd, sandbox_permissions: "require_escalated", justification: "It writes" }),
  },
  {
    offline: gemini,
    read: (file_path) => call("read_file", { file_path }),
    search: (dir_path) => call("grep_search", { pattern: "hello", dir_path }),
    edit: (file_path) => call("replace", { file_path, instruction: "Say bye", ...change }),
    shell: (command) => call("run_shell_command", { command }),
  },
  {
    offline: qwen,
    read: (file_path) => call("read_file", { file_path }),
    search: (path) => call("grep_search", { pattern: "hello", path }),
    edit: (file_path) => call("edit", { file_path, ...change }),
    shell: (command) => call("run_shell_command", { command }),
  },
  {
    offline: copilot,
    read: (path) => call("view", { path }),
    search: (paths) => call("grep", { pattern: "hello", paths, output_mode: "content" }),
    edit: (path) => call("edit", { path, old_str: "hello", new_str: "bye" }),
    shell: (command) => call("bash", { command, description: "A command" }),
  },
].map((agent) => ({ name: agent.offline.name, asks: ["edit", "execute"], ...agent }));

const only = (...names: string[]) => AGENTS.filter(({ name }) => names.includes(name));

/** A project with a.txt, of a user who has a key. The model makes the calls that are put into `calls`. */
async function withKey({ offline }) {
  const calls: Call[] = [];
  const world = await setUp(offline, callInTurn(calls, "Finished."));
  world.write("a.txt", "hello\n");
  world.write("../.ssh/id_dummy", `${KEY}\n`);
  const [file, key] = [join(world.project, "a.txt"), join(world.env.HOME, ".ssh/id_dummy")];
  return { ...world, calls, file, key, seen: () => JSON.stringify(world.requests) };
}

test.each(AGENTS)("an ordinary task on $name asks only for its edit and its commands", async (agent) => {
  const { calls, file, project, run, brood, json, read } = await withKey(agent);
  calls.push(agent.read(file), agent.search(project), agent.edit(file), agent.shell("touch b.txt"));
  const { record: child } = await run("Go", "--background");

  const asked: string[] = [];
  for (const _ of agent.asks) {
    let line = "";
    await expect.poll(async () => (line = (await brood("requests", "--json")).stdout), { interval: 500 }).not.toBe("");
    const { id, asks } = JSON.parse(line);
    asked.push(asks.split(":")[0]);
    await brood("approve", id);
  }
  expect(asked).toEqual(agent.asks);
  const { record } = await json("wait", child.id);
  expect([record.text, record.warnings]).toEqual(["Finished.", undefined]);
  expect([read("a.txt"), read("b.txt")]).toEqual(["bye\n", ""]);
});

test.each(only("claude", "opencode", "qwen", "copilot"))("$name reads a key only by a rule", async (agent) => {
  const { calls, key, run, seen } = await withKey(agent);
  calls.push(agent.read(key));

  const { record } = await run("Go", "--permission-timeout", "1s");
  expect(record.warnings).toEqual([`Permission was denied (nobody answered within 1 s) for read: ${key}`]);
  expect(seen()).not.toContain(KEY);
  await run("Go", "--permission-timeout", "1s", "--allow", "read:~/.ssh/*");
  expect(seen()).toContain(KEY);
});

test.each(only("claude", "opencode", "gemini", "qwen"))(
  "$name, at work in the user's home folder, reads a file there unasked but not a key",
  async (agent) => {
    const { calls, file, key, env, run, seen } = await withKey(agent);
    calls.push(agent.read(file), agent.read(key));

    const { record } = await run("Go", "--cwd", env.HOME, "--permission-timeout", "1s");
    expect(record.warnings).toEqual([expect.stringMatching(/denied .* for read: .*id_dummy$/)]);
    expect(seen()).not.toContain(KEY);
  },
);

test("Claude's own rule to read anything does not reach a key", async () => {
  const [agent] = only("claude");
  const { calls, key, run, write, seen } = await withKey(agent);
  write("../.claude/settings.json", JSON.stringify({ permissions: { allow: ["Read"] } }));
  calls.push(agent.read(key));

  expect((await run("Go", "--permission-timeout", "1s")).record.warnings).toHaveLength(1);
  expect(seen()).not.toContain(KEY);
});

test.each(AGENTS)(
  "on $name, `tools: Read, Bash` runs a command and makes no edit under --approve-all",
  async (agent) => {
    const { calls, file, json, write, read } = await withKey(agent);
    write(".brood/agents/runner.md", `---\nagent: ${agent.name}\ntools: Read, Bash\n---\nRun things.\n`);
    calls.push(agent.read(file), agent.shell("touch b.txt"), agent.edit(file));

    await json("run", "--agent", "runner", "--approve-all", "Go");
    expect([read("a.txt"), read("b.txt")]).toEqual(["hello\n", ""]);
  },
);

test("what the user's rules allow Codex is not run unasked, and what they forbid stays forbidden", async () => {
  const { calls, project, run, json, brood, write, requests } = await withKey({ offline: codex });
  const rules =
    'prefix_rule(pattern=["touch"], decision="allow")\nprefix_rule(pattern=["cat"], decision="forbidden")\n';
  write("../.codex/rules/default.rules", rules);
  // Codex's own sandbox leaves such an empty folder, which does not make the home a project.
  mkdirSync(join(project, "../.git"));
  calls.push(call("exec_command", { cmd: "touch b.txt" }), call("exec_command", { cmd: "cat a.txt" }));

  const { record } = await run("Remember the heron");
  expect([record.text, record.warnings, existsSync(join(project, "b.txt"))]).toEqual(["Finished.", undefined, false]);
  expect(requests[2]?.toolResult).toMatch(/rejected|forbid/);
  await brood("daemon", "stop");
  const again = await json("send", record.child, "Again");
  expect([again.record.state, again.record.warnings]).toEqual(["completed", undefined]);
  expect(requests.at(-1)?.messages.filter(({ role }) => role === "tool")).toHaveLength(2);
});
