import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import type { OfflineFactory } from "./offline/offline.js";
import { qwen } from "./offline/qwen.js";

/** Has a lead wait for a child that takes this long. Gives the call's result, and the lead's report. */
async function delegate(offline: OfflineFactory, seconds: number) {
  const call = { name: "mcp__brood__spawn_agent", arguments: '{"prompt":"Name a bird","subagent_type":"slow"}' };
  const { run, configure, requests } = await setUp(offline, ({ messages }) => {
    if (!messages.some(({ role }) => role === "tool")) return { toolCalls: [call] };
    return JSON.stringify(messages).includes("HERON") ? "It says HERON." : "Waiting.";
  });
  configure({ agents: { slow: scriptedAgent({ turns: [{ steps: [{ sleep: seconds * 1000 }, { say: "HERON" }] }] }) } });
  const { record } = await run("Ask for a bird");
  return { result: requests[1]?.messages.find(({ role }) => role === "tool")?.text, report: record.text };
}

// One test, so that the waits overlap.
test("a spawn_agent that outlasts the agent's own limits gives the report, or a promotion", async () => {
  const [minute, ...longer] = await Promise.all([delegate(claude, 70), delegate(claude, 330), delegate(qwen, 330)]);
  expect(minute).toEqual({ result: expect.stringContaining("HERON"), report: "It says HERON." });
  for (const each of longer)
    expect(each).toEqual({ result: expect.stringContaining("background"), report: "It says HERON." });
}, 600_000);
