import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";

test.each([
  ["claude", claude, "Bash", "command"],
  ["codex", codex, "exec_command", "cmd"],
])("--max-cost stops %s in the middle of a turn that would never end", async (_, offline, name, field) => {
  let count = 0;
  const { run } = await setUp(offline, () => ({
    toolCalls: [{ name, arguments: JSON.stringify({ [field]: `echo ${++count}` }) }],
    usage: { input_tokens: 50_000 + 100 * count, output_tokens: 10 },
  }));

  const { record } = await run("Count for ever", "--approve-all", "--max-cost", "0.02");
  expect(record).toMatchObject({ error: { kind: "budget" } });
  expect(record.usage.costUsd).toBeGreaterThan(0.02);
});
