import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { gemini } from "./offline/gemini.js";

test.each([
  ["Claude", claude],
  ["Codex", codex],
])("%s takes an effort that it offers, and one that it lacks is a warning that names the others", async (_, agent) => {
  const { run } = await setUp(agent, () => "Done");
  const [taken, lacking] = [await run("Go", "--effort", "LOW"), await run("Go", "--effort", "heroic")];
  expect(taken.record.state).toBe("completed");
  expect(taken.record.warnings ?? []).toEqual([]);
  expect(lacking.record).toMatchObject({ state: "completed", warnings: [expect.stringMatching(/heroic.*low.*high/)] });
});

test("an agent with no levels of effort does its task, and the report warns", async () => {
  const { record } = await (await setUp(gemini, () => "Done")).run("Go", "--effort", "low");
  expect(record).toMatchObject({ text: "Done", warnings: [expect.stringContaining("offers no levels")] });
});
