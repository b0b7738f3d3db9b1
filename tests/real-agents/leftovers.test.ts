import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { callInTurn } from "./provider.js";

/** An MCP server with no tools, behind a shell and with a helper of its own. */
const SERVER = `
require("node:child_process").spawn("sleep", ["700"], { stdio: "ignore" });
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const serverInfo = { name: "notes", version: "1" };
  const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo, tools: [] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}).on("close", () => process.exit());
`;

test.each([
  ["opencode", opencode, "bash", { command: "sleep 600 >/dev/null 2>&1 &", description: "A build" }],
  ["claude", claude, "Bash", { command: "sleep 600", run_in_background: true }],
  ["codex", codex, "exec_command", { cmd: "sleep 600", yield_time_ms: 500 }],
  ["gemini", gemini, "run_shell_command", { command: "sleep 600", is_background: true }],
])("%s: a background command is named, and the agent's own servers are not", async (_, offline, name, input) => {
  const { run, write, project } = await setUp(offline, callInTurn([{ name, input }], "Finished."));
  write("server.cjs", SERVER);
  const notes = { command: "/bin/sh", args: ["-c", `node ${project}/server.cjs; true`] };
  write("mcp.json", JSON.stringify({ mcpServers: { notes } }));

  const { record } = await run("Build", "--approve-all", "--mcp-config", "mcp.json");
  expect(record).toMatchObject({ state: "completed", text: "Finished." });
  expect(record.warnings).toEqual(["What it left running was ended with the run: `sleep 600`."]);
});
