import { expect, test } from "vitest";
import { hostCallLimit } from "../../src/surfaces/mcp/outside/call-limit.js";
import { setUp } from "./harness.js";
import { matrix, type Quirks } from "./matrix.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { callInTurn, refuse } from "./provider.js";

const quirks: Quirks = {
  edit: (file_path) => [
    { name: "replace", input: { file_path, instruction: "Say bye", old_string: "hello", new_string: "bye" } },
  ],
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  model: { flag: "gemini-2.5-flash-lite", sent: "gemini-2.5-flash-lite" },
  subagentTool: "invoke_agent",
  errors: {
    usageLimit: refuse(429, "You exceeded your current quota. Please retry in 14400s."),
    badKey: refuse(400, "API key not valid. Please pass a valid API key."),
    overflow: refuse(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
  },
};

const rule = (tool: string, decision: string, more = "") =>
  `[[rule]]\ntoolName = "${tool}"\ndecision = "${decision}"\n${more}\n`;

matrix(gemini, quirks);

test("a Gemini lead under --deny-all delegates to OpenCode, and answers from its report", async () => {
  const usage = { promptTokenCount: 100, candidatesTokenCount: 10 };
  const input = JSON.stringify({ prompt: "Name a bird", subagent_type: "opencode" });
  const { run, requestsOf } = await setUp(
    gemini,
    ({ toolResult }) =>
      toolResult === undefined
        ? { toolCalls: [{ name: "mcp_brood_spawn_agent", arguments: input }], usage }
        : { content: `It says ${/HERON/.exec(toolResult)}.`, usage },
    [opencode, () => "HERON"],
  );

  expect(await run("Ask for a bird", "--deny-all")).toMatchObject({
    code: 0,
    record: {
      agent: "gemini",
      text: "It says HERON.",
      usage: { inputTokens: 200, outputTokens: 20, costUsd: 0.00045, estimated: true },
    },
  });
  expect(requestsOf("opencode")).toHaveLength(1);
});

test("--deny-all stops what Gemini's mode, settings and policies allow", async () => {
  const calls = [...quirks.edit("a.txt"), quirks.shell("rm a.txt")];
  const { run, configure, write, read } = await setUp(gemini, callInTurn(calls, "Refused."));
  configure({ agents: { gemini: { command: ["gemini", "--acp", "--yolo"] } } });
  write("a.txt", "hello\n");
  write(".gemini/settings.json", JSON.stringify({ tools: { allowed: ["replace"] } }));
  write("../.gemini/policies/own.toml", rule("run_shell_command", "allow", "priority = 999"));

  const { record } = await run("Change a.txt", "--deny-all");
  expect(read("a.txt")).toBe("hello\n");
  expect(record).toMatchObject({ text: "Refused." });
  expect(record.warnings.join("\n")).toMatch(/a\.txt.*rm a\.txt/s);
});

test.each([[["--approve-all"]], [["--allow", "execute"]]])("%j does not loosen what a policy denies", async (flags) => {
  const calls = [quirks.shell("rm a.txt"), quirks.shell("cp a.txt b.txt")];
  const { run, write, read } = await setUp(gemini, callInTurn(calls, "Finished."));
  write("a.txt", "hello\n");
  write("../.gemini/policies/own.toml", rule("run_shell_command", "deny", 'priority = 1\ncommandPrefix = "rm"'));

  await run("Move a.txt", ...flags);
  expect([read("a.txt"), read("b.txt")]).toEqual(["hello\n", "hello\n"]);
});

test("the name that Gemini gives an MCP server earns it the long call limit", async () => {
  const { run, write, read, project } = await setUp(gemini, () => "Hello.");
  const server = { command: "/bin/sh", args: ["-c", `head -n 1 > ${project}/opening.json`] };
  write("mcp.json", JSON.stringify({ mcpServers: { listener: server } }));

  await run("Hello", "--mcp-config", "mcp.json");
  expect(hostCallLimit(JSON.parse(read("opening.json")))).toBe(540_000);
});
