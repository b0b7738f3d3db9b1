import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ownTool } from "../../../src/agents/acp/dialects/claude.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { scratch, transcript, world } from "../../support/world.js";

const PATIENCE = 90_000;

const raw = (message) => ({ notify: "_claude/sdkMessage", params: { message } });
const retry = (error, error_status, retry_delay_ms, attempt = 1) =>
  raw({ type: "system", subtype: "api_retry", error, error_status, retry_delay_ms, attempt });
const request = (id, input_tokens) =>
  raw({ type: "assistant", message: { id, usage: { input_tokens, cache_read_input_tokens: 5, output_tokens: 1 } } });
/** All that Claude sends when it gives up. */
const giveUp = (error, api_error_status, text) => [
  raw({ type: "assistant", error, api_error_status, message: { content: [{ type: "text", text }] } }),
  { say: text },
  { error: { code: -32603, message: `Internal error: ${text}`, data: { errorKind: error } } },
];

/** A child of a scripted Claude that plays `steps`. */
async function claude(steps, env = {}) {
  const scripted = scriptedAgent({ turns: [{ steps }] });
  const agent = { ...scripted, dialect: "claude", env: { ...scripted.env, ...env } };
  const here = await world({ agents: { agent } });
  return { ...here, child: await here.brood.spawn({ agent: "agent", prompt: "go" }) };
}

const waitingOf = (child) => async () => (await child.show()).waiting;
const iso = (time) => new Date(time).toISOString();

test("a retry shows as waiting on the provider, and the run goes on when it works", async () => {
  const go = join(scratch(), "go");
  const { child, clock } = await claude([retry("rate_limit", 429, 2000), { until: go }, { say: "Done." }]);
  await expect.poll(waitingOf(child)).toEqual({ on: "provider", until: iso(clock.now() + 2000) });
  writeFileSync(go, "");
  expect(await child.wait()).toMatchObject({ state: "completed", text: "Done." });
});

test.each([
  ["server_error", 500, "overloaded"],
  ["unknown", null, "network"],
])("retries after %s %s that outlast the patience fail as %s", async (cause, status, kind) => {
  const { child, clock } = await claude([retry(cause, status, 500), { hold: true }]);
  await expect.poll(waitingOf(child)).toMatchObject({ on: "provider" });
  clock.advance(PATIENCE);
  const { error } = await child.wait();
  expect(error.kind).toBe(kind);
  expect(error.provider.resetAt).toBeUndefined();
});

test("a retry beyond the patience fails at once, with its time", async () => {
  const { child, clock } = await claude([retry("rate_limit", 429, PATIENCE + 1), { hold: true }]);
  const provider = { source: "claude_retry", resetAt: iso(clock.now() + PATIENCE + 1) };
  expect(await child.wait()).toMatchObject({ state: "failed", error: { kind: "rate_limit", provider } });
});

test("a refused login gets the one retry that renews it, and no second", async () => {
  const refused = (attempt) => retry("authentication_failed", 401, 500, attempt);
  const renewed = await claude([refused(1), { say: "Done." }]);
  expect(await renewed.child.wait()).toMatchObject({ state: "completed" });
  const bad = await claude([refused(1), refused(2), { hold: true }]);
  expect(await bad.child.wait()).toMatchObject({ state: "failed", error: { kind: "auth" } });
});

test.each([
  ["billing_error", 400, "Your usage limit is nil", "billing"],
  ["rate_limit", 429, "Overloaded", "rate_limit"],
  ["rate_limit", undefined, "You've hit your limit", "quota"],
  ["server_error", undefined, "Unable to connect to API", "network"],
  ["invalid_request", 400, "Prompt is too long", "context_overflow"],
])("%s %s %j is %s, and is not the report's text", async (cause, status, message, kind) => {
  const { child } = await claude([{ say: "So far." }, ...giveUp(cause, status, message)]);
  expect(await child.wait()).toMatchObject({ state: "failed", text: "So far.", error: { kind, message } });
});

test("a subscription's limit has the time that Claude was told", async () => {
  const resetsAt = Math.floor(Date.now() / 1000) + 4 * 3600;
  const limit = raw({ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt } });
  const { child } = await claude([limit, ...giveUp("rate_limit", 429, "No more for now")]);
  expect((await child.wait()).error).toMatchObject({
    kind: "quota",
    provider: { resetAt: iso(resetsAt * 1000) },
  });
});

test("a clock time is read in the agent's zone", async () => {
  const day = iso(Date.now() + 3 * 86_400_000).slice(0, 10);
  const text = `You've hit your limit · resets ${day} 9am`;
  const { child } = await claude(giveUp("rate_limit", 429, text), { TZ: "Asia/Tokyo" });
  expect((await child.wait()).error.provider.resetAt).toBe(`${day}T00:00:00.000Z`);
});

test("an answer that reads like an error is a success, and Claude's own notice is no part of it", async () => {
  const text = "API Error: 429 You've hit your usage limit";
  const { child } = await claude([
    { say: text },
    raw({ type: "assistant", message: { content: [{ type: "text", text }] } }),
    { update: { sessionUpdate: "notice", severity: "warning", title: "Hook failed", description: "Exit 1" } },
  ]);
  expect(await child.wait()).toMatchObject({ state: "completed", text });
  expect(await transcript(child)).toContainEqual(
    expect.objectContaining({ kind: "notice", text: "Hook failed: Exit 1" }),
  );
});

test("tokens are counted as each request ends, and once", async () => {
  const go = join(scratch(), "go");
  const result = raw({ type: "result", usage: { input_tokens: 40, output_tokens: 9 } });
  const steps = [request("a", 10), request("a", 10), request("b", 20), { until: go }, result];
  const { child } = await claude([...steps, { usage: { inputTokens: 40, outputTokens: 9 } }, { say: "Done." }]);
  await expect.poll(async () => (await child.show()).usage).toMatchObject({ inputTokens: 40, outputTokens: 2 });
  writeFileSync(go, "");
  expect((await child.wait()).usage).toMatchObject({ inputTokens: 40, outputTokens: 9 });
});

test("a tool is ours by its server, and never by its title", () => {
  const toolName = "mcp__brood__spawn_agent";
  const from = (name) => ({ title: toolName, _meta: { claudeCode: { toolName, mcpServer: { name } } } });
  expect([from("brood"), from("other"), { title: toolName }].map(ownTool)).toEqual([
    "spawn_agent",
    undefined,
    undefined,
  ]);
});
