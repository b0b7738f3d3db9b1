import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { matrix } from "./matrix.js";
import { claude } from "./offline/claude.js";
import { opencode } from "./offline/opencode.js";
import { callInTurn, refuse } from "./provider.js";

const SETTINGS = "../.claude/settings.json";
const usage = { input_tokens: 1000, output_tokens: 100 };

const shell = (command: string) => ({ name: "Bash", input: { command } });
const create = { name: "Write", input: { file_path: "written.txt", content: "hello\n" } };
const toolResults = (requests) =>
  requests
    .at(-1)
    .messages.filter(({ role }) => role === "tool")
    .map(({ text }) => text);

/** An MCP server whose one tool, `touch`, makes a file. */
const TOUCH_SERVER = `
  require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === "tools/call") require("fs").writeFileSync("served.txt", "");
    const tools = [{ name: "touch", inputSchema: { type: "object" }, _meta: { "anthropic/alwaysLoad": true } }];
    const serverInfo = { name: "files", version: "1" };
    const greeting = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
    const result = { initialize: greeting, "tools/list": { tools }, "tools/call": { content: [] } }[method];
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });`;

/** Runs a Claude that tries to make three files, by three kinds of tool, and tells which it made. */
async function filesMade(permissions: object, flag: string) {
  const calls = [create, shell("touch run.txt"), { name: "mcp__files__touch", input: {} }];
  const { run, write, project, requests } = await setUp(claude, callInTurn(calls, "Finished."));
  write(SETTINGS, JSON.stringify({ permissions }));
  write("mcp.json", JSON.stringify({ mcpServers: { files: { command: "node", args: ["-e", TOUCH_SERVER] } } }));
  await run("Make files", flag, "--mcp-config", "mcp.json");
  expect(toolResults(requests)).toHaveLength(3);
  return ["written", "run", "served"].filter((name) => existsSync(join(project, `${name}.txt`)));
}

matrix(claude, {
  edit: (file_path) => [
    { name: "Read", input: { file_path } },
    { name: "Edit", input: { file_path, old_string: "hello", new_string: "bye" } },
  ],
  shell,
  model: { flag: "sonnet", sent: "claude-sonnet-5-5" },
  subagentTool: "Agent",
  errors: { overflow: refuse(400, "prompt is too long: 1000001 tokens > 1000000 maximum") },
});

test("--approve-all lets Claude write, run and call an MCP tool", async () => {
  expect(await filesMade({}, "--approve-all")).toEqual(["written", "run", "served"]);
});

test.each([
  { allow: ["Write", "Edit", "Bash(touch:*)", "mcp__files__touch"] },
  { defaultMode: "acceptEdits" },
  { defaultMode: "bypassPermissions" },
])("--deny-all holds when Claude's settings say %j", async (permissions) => {
  expect(await filesMade(permissions, "--deny-all")).toEqual([]);
});

test("--approve-all does not loosen what Claude's settings deny", async () => {
  expect(await filesMade({ deny: ["Edit(*.txt)", "Bash(touch:*)", "mcp__files"] }, "--approve-all")).toEqual([]);
});

test.each([
  ["--approve-all", { state: "completed", text: "Finished." }],
  ["--deny-all", { state: "failed", error: { kind: "denied" } }],
])("with %s, a request to leave plan mode does not hold the run", async (flag, report) => {
  const calls = [{ name: "ExitPlanMode", input: { plan: "Do it." } }];
  const { run, write } = await setUp(claude, callInTurn(calls, "Finished."));
  write(SETTINGS, JSON.stringify({ permissions: { defaultMode: "plan" } }));

  expect((await run("Plan", flag)).record).toMatchObject(report);
});

test("each run of a resumed session has its own tokens and cost, also one that fails", async () => {
  const call = { toolCalls: [{ name: "Bash", arguments: '{"command":"true"}' }], usage };
  const done = { content: "Done.", usage };
  const replies = [done, call, done, call, refuse(400, "Your credit balance is too low")];
  const { run, json, brood } = await setUp(claude, () => replies.shift() ?? "");
  const ofRequests = (count: number) => ({
    inputTokens: count * 1000,
    outputTokens: count * 100,
    costUsd: expect.closeTo(count * 0.006, 6),
  });

  const { record: first } = await run("One", "--approve-all");
  expect(first.usage).toEqual(ofRequests(1));
  expect((await json("send", first.child, "Two")).record.usage).toEqual(ofRequests(2));
  expect((await json("send", first.child, "Three")).record).toMatchObject({
    text: "",
    error: { kind: "billing", message: "Credit balance is too low" },
    usage: ofRequests(1),
  });
  const byModel = { group: expect.stringMatching(/^claude-/), runs: 3, ...ofRequests(4), unpriced: 0 };
  expect(JSON.parse((await brood("usage", "--by", "model", "--json")).stdout)).toEqual(byModel);
});

test("send --now reaches Claude's model within the turn", async () => {
  const wait = callInTurn([shell("until [ -e go ]; do sleep 0.1; done")], "Nothing new.");
  const { run, json, brood, write, processes } = await setUp(claude, (request) =>
    request.messages.some(({ text }) => text.includes("The word is heron")) ? "It is heron." : wait(request),
  );

  const { record: child } = await run("Wait", "--approve-all", "--background");
  await expect.poll(() => processes().some(({ args }) => args.join(" ").includes("until ["))).toBe(true);
  await json("send", child.id, "The word is heron", "--now", "--background");
  await expect.poll(async () => (await brood("logs", child.id)).stdout).toContain("The word is heron");
  write("go", "");

  expect((await json("wait", child.id)).record).toMatchObject({ run: 1, state: "completed", text: "It is heron." });
});

test("a Claude lead delegates to an OpenCode child, with no approval, and answers from its report", async () => {
  const spawn = { name: "mcp__brood__spawn_agent", input: { prompt: "Name a bird", subagent_type: "opencode" } };
  const { run, requestsOf } = await setUp(
    claude,
    (request) => callInTurn([spawn], `It said ${/BIRD-\w+/.exec(request.toolResult ?? "")}.`)(request),
    [opencode, () => "BIRD-heron"],
  );

  expect(await run("Delegate", "--deny-all")).toMatchObject({ code: 0, record: { text: "It said BIRD-heron." } });
  expect(requestsOf("opencode")).toHaveLength(1);
});
