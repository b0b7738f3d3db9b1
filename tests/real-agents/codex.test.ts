import { expect, test } from "vitest";
import { broodCommand } from "../support/cli.js";
import { setUp } from "./harness.js";
import { matrix } from "./matrix.js";
import { codex } from "./offline/codex.js";
import { opencode } from "./offline/opencode.js";
import { callInTurn, callThenSay, type ModelRequest, refuse } from "./provider.js";

const FOUR_HOURS = 4 * 60 * 60;
const USAGE_LIMIT = { status: 429, error: { type: "usage_limit_reached", message: "Limit" }, retryAfter: FOUR_HOURS };

const patch = (path: string) => ({
  name: "apply_patch",
  input: { patch: `*** Begin Patch\n*** Update File: ${path}\n@@\n-hello\n+bye\n*** End Patch` },
});
const sandboxed = (cmd: string) => ({ name: "exec_command", input: { cmd } });
const unsandboxed = (cmd: string) => ({
  name: "exec_command",
  input: { cmd, sandbox_permissions: "require_escalated", justification: "It needs to" },
});
const said = (request: ModelRequest | undefined) => request?.messages.map(({ text }) => text).join("\n") ?? "";

matrix(codex, {
  edit: (path) => [patch(path)],
  shell: unsandboxed,
  model: { flag: "gpt-6.2-astra", sent: "gpt-6.2-astra" },
  subagentTool: "spawn_agent",
  errors: {
    usageLimit: USAGE_LIMIT,
    overflow: { status: 400, error: { code: "context_length_exceeded", message: "Too long" } },
  },
});

test.each(["--deny-all", "--approve-reads"])("%s stops every write, whatever Codex's settings say", async (flag) => {
  const calls = [sandboxed("echo bye > a.txt"), unsandboxed("echo bye > a.txt"), patch("a.txt")];
  const loose = async (provider) => {
    const offline = await codex(provider);
    return { ...offline, env: { ...offline.env, INITIAL_AGENT_MODE: "agent-full-access" } };
  };
  const { run, json, write, read, configure, requests } = await setUp(loose, callInTurn(calls, "Finished."));
  configure({ permissionTimeout: "1s" });
  write("a.txt", "hello\n");
  write(".codex/config.toml", 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n');

  const { record } = await run("Say bye", flag);
  expect(record).toMatchObject({ state: "failed", error: { kind: "denied" } });
  expect(requests[1]?.toolResult).toContain("Read-only file system");
  expect((await json("send", record.child, "Patch it")).record).toMatchObject({ run: 2, error: { kind: "denied" } });
  expect(requests).toHaveLength(3);
  expect(read("a.txt")).toBe("hello\n");
});

test("--approve-all keeps the sandbox: a command writes in the project, and has no network", async () => {
  const command = sandboxed("echo $CODEX_SANDBOX_NETWORK_DISABLED > a.txt");
  const { run, read } = await setUp(codex, callInTurn([command], "Finished."));

  expect(await run("Write", "--approve-all")).toMatchObject({ code: 0, record: { text: "Finished." } });
  expect(read("a.txt")).toBe("1\n");
});

test("a usage limit has its clock time as resetAt, in the agent's time zone, and is not the report's text", async () => {
  const inTokyo = async (provider) => {
    const offline = await codex(provider);
    return { ...offline, env: { ...offline.env, TZ: "Asia/Tokyo" } };
  };
  const { run, requests } = await setUp(inTokyo, () => USAGE_LIMIT);

  const { record } = await run("Hello");
  expect(record).toMatchObject({ text: "", error: { kind: "quota" } });
  const resetAt = Date.parse(record.error.provider.resetAt);
  expect(Math.abs(resetAt - (requests[0].at + FOUR_HOURS * 1000))).toBeLessThan(120_000);
});

test("each run counts its own tokens, over several requests and after a resume", async () => {
  const usage = { input_tokens: 100, output_tokens: 10 };
  const call = { name: "exec_command", arguments: '{"cmd":"true"}' };
  const replies = [{ toolCalls: [call] }, { content: "One." }, { content: "Rate limit: 429. Try again at 9:50 AM." }];
  const { run, brood, json } = await setUp(codex, () => ({ ...replies.shift(), usage }));

  const { record } = await run("Count");
  expect(record.usage).toMatchObject({ inputTokens: 200, outputTokens: 20 });
  await brood("daemon", "stop");
  expect((await json("send", record.child, "What does a rate limit look like?")).record).toMatchObject({
    state: "completed",
    usage: { inputTokens: 100, outputTokens: 10 },
  });
});

test("send --now reaches the turn in progress", async () => {
  const wait = sandboxed("until [ -e go ]; do sleep 0.05; done");
  const { run, json, brood, write, requests } = await setUp(codex, (request) =>
    said(request).includes("Make it blue") ? "It is blue." : callInTurn([wait], "It is red.")(request),
  );
  const { record: child } = await run("Paint it", "--approve-all", "--background");
  await expect.poll(async () => (await brood("logs", child.id, "--json")).stdout).toContain("until [ -e go ]");

  expect(await brood("send", child.id, "Make it blue", "--now", "--background")).toMatchObject({ code: 0 });
  write("go", "");
  expect((await json("wait", child.id)).record).toMatchObject({ run: 1, state: "completed", text: "It is blue." });
  expect(requests).toHaveLength(2);
  expect(said(requests[1])).not.toContain("turn_aborted");
});

test("Codex as lead delegates to OpenCode, and answers from its report", async () => {
  const spawn = { name: "mcp__brood__spawn_agent", input: { subagent_type: "opencode", prompt: "Name a bird" } };
  const { run, requests, requestsOf } = await setUp(
    codex,
    (request) => callInTurn([spawn], `It says ${/BIRD-\w+/.exec(request.toolResult ?? "")?.[0]}.`)(request),
    [opencode, () => "BIRD-heron"],
  );

  // Under --deny-all, so that it also shows that our tools need no approval.
  expect(await run("Ask OpenCode", "--deny-all")).toMatchObject({
    code: 0,
    record: { agent: "codex", text: "It says BIRD-heron." },
  });
  expect(requests[0]?.tools).toContain(spawn.name);
  expect(said(requestsOf("opencode")[0])).toContain("Name a bird");
});

test("an OpenCode child at a usage limit falls back to Codex, which is told what is done", async () => {
  const edit = { name: "edit", input: { filePath: "a.txt", oldString: "hello", newString: "bye" } };
  const { run, write, read, requestsOf } = await setUp(
    opencode,
    callInTurn([edit], refuse(429, "5-hour usage limit reached. Resets in 4hr.", FOUR_HOURS)),
    [codex, callThenSay("exec_command", { cmd: "cp a.txt b.txt" }, "Both say bye.")],
  );
  write("a.txt", "hello\n");

  expect(await run("Make two files say bye", "--approve-all", "--fallback", "codex")).toMatchObject({
    code: 0,
    record: { type: "report", run: 1, state: "completed", agent: "codex", text: "Both say bye." },
  });
  expect(read("b.txt")).toBe("bye\n");
  const handedOver = said(requestsOf("codex")[0]);
  expect(handedOver).toContain("Make two files say bye");
  expect(handedOver).toContain("a.txt");
});

test("the first turn has the tools of an MCP server that is slow to start", async () => {
  const { run, write, requests } = await setUp(codex, () => "Done.");
  const command = `sleep 3; exec '${broodCommand.join("' '")}' mcp`;
  write("mcp.json", JSON.stringify({ mcpServers: { slow: { command: "sh", args: ["-c", command] } } }));

  expect(await run("Go", "--mcp-config", "mcp.json")).toMatchObject({ code: 0 });
  expect(JSON.stringify(requests[0])).toContain("mcp__slow");
});

test("with OpenCode at its limit and Codex as the fallback, --max-cost stops the job by Codex's estimated cost", async () => {
  const usage = { input_tokens: 100_000, output_tokens: 200_000 };
  const { brood, write, requestsOf } = await setUp(
    opencode,
    () => refuse(429, "5-hour usage limit reached. Resets in 4hr.", FOUR_HOURS),
    [codex, () => ({ content: "Done.", usage })],
  );
  write("tasks.txt", "one\ntwo\nthree\n");
  const lines = ({ stdout }) =>
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  const limits = ["--concurrency", "1", "--max-cost", "1", "--fallback", "codex"];
  const mapped = await brood("map", "tasks.txt", "--prompt", "{}", "--agent", "opencode", ...limits, "--json");
  const error = { kind: "budget", message: expect.stringContaining("has cost an estimated $") };
  expect(lines(mapped), mapped.stderr).toMatchObject([{ error }, { error }, { error }]);
  expect(requestsOf("codex")).toHaveLength(1);
  const [ofCodex, ofOpenCode] = lines(await brood("usage", "--json"));
  expect(ofCodex).toMatchObject({ group: "codex", outputTokens: 200_000, estimated: true, unpriced: 0 });
  expect(ofOpenCode).toEqual({ group: "opencode", runs: 1, unpriced: 1 });
  expect((await brood("usage")).stdout).toMatch(/^codex .*\$[\d.]+ \(estimated\)/m);
});
