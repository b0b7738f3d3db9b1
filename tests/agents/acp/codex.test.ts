import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import codex from "../../../src/agents/acp/dialects/codex.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { readLog, scratch, transcript, world } from "../../support/world.js";

const info = (codex) => ({ update: { sessionUpdate: "session_info_update", _meta: { codex } } });
const SYSTEM_ERROR = info({ threadStatus: { type: "systemError" } });
const retry = (httpStatusCode, additionalDetails) =>
  info({
    error: {
      message: "Reconnecting... 1/5",
      codexErrorInfo: { responseStreamDisconnected: { httpStatusCode } },
      additionalDetails,
      willRetry: true,
    },
  });
const answer = (say) => ({ say, messageId: "m1" });

/** A child of a scripted Codex, in a project that has `files`. Its user's settings are in `user/` there. */
async function start(steps, { env = {}, files = {}, ...spawn } = {}) {
  const cwd = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const log = join(cwd, "log");
  const scripted = scriptedAgent({ log, turns: [{ steps }] });
  const agent = { ...scripted, dialect: "codex", env: { ...scripted.env, CODEX_HOME: join(cwd, "user"), ...env } };
  const here = await world({ agents: { agent } });
  return { ...here, log, child: await here.brood.spawn({ agent: "agent", prompt: "go", cwd, ...spawn }) };
}

const reportOf = async (steps, options?) => (await start(steps, options)).child.wait();

test.each([
  ["rate_limit", "exceeded retry limit, last status: 429 Too Many Requests"],
  ["context_overflow", "Codex ran out of room in the model's context window."],
  ["unknown", "Something else"],
])("an end_turn after systemError fails as %s, and keeps the error out of the text", async (kind, message) => {
  expect(await reportOf([answer("So far"), SYSTEM_ERROR, { say: `${message}\n\n` }])).toMatchObject({
    state: "failed",
    text: "So far",
    error: { kind, message },
  });
});

test("an answer that only talks of limits is a success", async () => {
  const text = "You’ve hit your usage limit. exceeded retry limit, last status: 429";
  expect(await reportOf([answer(text), info({ threadStatus: { type: "idle" } })])).toMatchObject({
    state: "completed",
    text,
  });
});

test("codexErrorInfo outranks the words, whose clock time is read in the agent's time zone", async () => {
  const data = { message: "Too many requests. Try again at 9:50 AM.", codexErrorInfo: "usageLimitExceeded" };
  const steps = [SYSTEM_ERROR, { say: data.message }, { error: { code: -32603, message: "Internal error", data } }];
  expect(await reportOf(steps, { env: { TZ: "Asia/Tokyo" } })).toMatchObject({
    text: "",
    error: { kind: "quota", message: data.message, provider: { resetAt: expect.stringContaining("T00:50:00") } },
  });
});

test("a last error in unknown words takes its kind from the attempt before", async () => {
  const report = await reportOf([retry(503, "Hm"), SYSTEM_ERROR, { say: "Hm" }]);
  expect(report).toMatchObject({ error: { kind: "overloaded" } });
});

test("a retry shows as waiting on the provider, until the patience has passed", async () => {
  const { child, clock } = await start([retry(429, "Slow down"), { hold: true }]);
  await expect.poll(async () => (await child.show()).waiting).toMatchObject({ on: "provider" });
  clock.advance(90_000);
  expect(await child.wait()).toMatchObject({ error: { kind: "rate_limit", message: "Slow down" } });
});

test("a retry that cannot help fails the run at once", async () => {
  expect(await reportOf([retry(403, "Bad key"), { hold: true }])).toMatchObject({ error: { kind: "auth" } });
});

test("the adapter's warning is a notice, and no answer", async () => {
  const { child } = await start([{ say: "Warning: Model metadata not found.\n\n" }]);
  expect(await child.wait()).toMatchObject({ text: "", error: { kind: "empty" } });
  expect(await transcript(child)).toContainEqual(
    expect.objectContaining({ kind: "notice", text: "Warning: Model metadata not found." }),
  );
});

test("subagents are switched off, and the rest of CODEX_CONFIG is kept", async () => {
  const CODEX_CONFIG = JSON.stringify({ model: "m1", features: { multi_agent_v2: true, apps: false } });
  const { child, log } = await start([answer("Done")], { env: { CODEX_CONFIG } });
  await child.wait();
  expect(JSON.parse(readLog(log).starts[0].env.CODEX_CONFIG)).toEqual({
    model: "m1",
    agents: { enabled: false },
    mcp_optional_startup_grace_ms: 10_000,
    features: { multi_agent_v2: false, apps: false, code_mode: { direct_only_tool_namespaces: ["mcp__brood"] } },
  });
});

test.each(["{", "[]"])("a CODEX_CONFIG of %s fails the launch", async (CODEX_CONFIG) => {
  expect(await reportOf([], { env: { CODEX_CONFIG } })).toMatchObject({
    error: { kind: "launch", message: "CODEX_CONFIG is not a JSON object." },
  });
});

const ALLOW = 'prefix_rule(pattern=["cp"], decision="allow")';
const FORBID = '# prefix_rule(pattern=["ls"])\nprefix_rule(\n  pattern = ["rm"],\n  decision = "forbidden",\n)';

test.each([
  ["deny-all", ALLOW, "failed"],
  ["deny-all", `${FORBID}\nprefix_rule(pattern=["cp"])`, "failed"],
  ["deny-all", FORBID, "completed"],
  ["approve-all", ALLOW, "completed"],
])("under %s, a project with the rules %j has %s", async (permissions, rules, state) => {
  const report = await reportOf([answer("Done")], { permissions, files: { ".codex/rules/a.rules": rules } });
  expect([report.state, report.error?.kind]).toEqual([state, state === "failed" ? "launch" : undefined]);
});

test.each([
  ["file", "completed"],
  ["keyring", "failed"],
])("with allow rules of the user's own and a sign-in in a %s, it has %s with no warning", async (store, state) => {
  const files = { "user/rules/default.rules": ALLOW, "user/config.toml": `cli_auth_credentials_store = "${store}"` };
  const report = await reportOf([answer("Done")], { files });
  expect([report.state, report.warnings]).toEqual([state, undefined]);
});

test.each([
  [true, { server: "brood", tool: "wait" }, "wait", "brood_wait"],
  [true, { serverName: "brood", description: 'Allow the brood MCP server to run tool "wait"?' }, "wait", "brood_wait"],
  [true, { server: "github", tool: "wait", arguments: { server: "brood" } }, undefined, "github_wait"],
  [false, { server: "brood", tool: "wait", command: "rm a.txt" }, undefined, undefined],
])("a request (MCP: %s) for %j is our tool %s, and is shown as %s", async (isMcp, rawInput, own, title) => {
  const { ownTool, correctCall } = await codex({ env: {}, mustAsk: false });
  const call = { kind: "execute", title: "brood_wait", rawInput };
  const request = { _meta: { is_mcp_tool_approval: isMcp } };
  expect(ownTool(call, request)).toBe(own);
  expect(correctCall(call, request)).toEqual(
    title ? { kind: "other", title, rawInput: call.rawInput.arguments } : call,
  );
});
