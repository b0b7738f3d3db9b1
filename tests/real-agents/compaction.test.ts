import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { opencode } from "./offline/opencode.js";
import type { ModelRequest, Reply } from "./provider.js";

const RULE = "Never touch the heron.";
const DEFINITION = `---\nname: careful\ndescription: Takes care\n---\n${RULE}\n`;
/** Over every model's limit, in each API's words. */
const FULL = { prompt_tokens: 990_000, input_tokens: 990_000, completion_tokens: 10, output_tokens: 10 };

const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
const said = (request: ModelRequest | undefined) => request?.messages.map(({ text }) => text).join("\n") ?? "";
const AGENTS = [
  ["opencode", opencode, call("bash", { command: "true", description: "Nothing" })],
  ["claude", claude, call("Bash", { command: "true" })],
  ["codex", codex, call("exec_command", { cmd: "true" })],
] as const;

test.each(AGENTS)("%s: an answer that fills the context is the report", async (_, offline) => {
  const replies: Reply[] = [{ content: "The answer.", usage: FULL }];
  const { run } = await setUp(offline, () => replies.shift() ?? "I have no next steps.");

  const { record } = await run("Answer");
  expect(record).toMatchObject({ state: "completed", text: "The answer." });
  expect(record.warnings).toBeUndefined();
});

test.each(AGENTS)("%s: instructions hold after a compaction in mid-run", async (agent, offline, work) => {
  const replies: Reply[] = [{ ...work, content: "Working.", usage: FULL }];
  const { json, write, configure, requests } = await setUp(offline, () => replies.shift() ?? "Finished.");
  configure({ defaultAgent: agent });
  write("../brood/agents/careful.md", DEFINITION);

  const { record } = await json("run", "--agent", "careful", "--approve-all", "Work");
  expect(record).toMatchObject({ state: "completed", text: "Finished." });
  expect(record.warnings).toBeUndefined();
  expect(requests.at(-1)?.messages.filter(({ role }) => role === "tool")).toEqual([]);
  expect(said(requests.at(-1))).toContain(RULE);
  expect(said(requests.at(-1))).toContain("Your last message is all that it gets");
});

test("opencode: in a shared process, a compacted session is told its own instructions again", async () => {
  const [[, , work]] = AGENTS;
  // OpenCode does not wait for the reminder, and no real model answers this fast. So it works on until it is told.
  const { json, write, configure, requests } = await setUp(opencode, (request): Reply => {
    if (requests.length === 1) return { ...work, usage: FULL };
    if (said(request).includes(RULE) || requests.length > 50) return "Finished.";
    return call("bash", { command: `echo ${requests.length}`, description: "Count" });
  });
  configure({ defaultAgent: "opencode" });
  write("../brood/agents/careful.md", DEFINITION);

  const { record } = await json("run", "--agent", "careful", "--approve-all", "--share", "Work");
  expect(record).toMatchObject({ state: "completed", text: "Finished." });
  expect(record.warnings).toBeUndefined();
  const told = requests.at(-1)?.messages.filter(({ text }) => text.includes(RULE));
  expect(told).toEqual([{ role: "user", text: expect.stringContaining("What did we do so far?") }]);
});

test("claude: the tokens of a compaction are counted, also in a resumed session", async () => {
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const replies: Reply[] = [
    { content: "One.", usage },
    { ...call("Bash", { command: "true" }), usage: FULL },
    { content: "<summary>It ran a command.</summary>", usage: { ...usage, input_tokens: 160_000 } },
    { content: "Two.", usage },
  ];
  const { run, json } = await setUp(claude, () => replies.shift() ?? "Too many requests.");

  const { record: first } = await run("One", "--approve-all");
  const { record } = await json("send", first.child, "Two");
  expect(record).toMatchObject({ text: "Two.", usage: { inputTokens: 1_151_000, outputTokens: 210 } });
});
