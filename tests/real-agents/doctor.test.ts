import { expect, test } from "vitest";
import { testedRelease } from "../../src/config/agents.js";
import { jsonLines } from "../support/cli.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";

const AGENTS = ["opencode", "claude", "codex", "gemini"] as const;

test("doctor finds the four agents ready, at the pinned releases, without asking a model", async () => {
  const hello = () => "Hello.";
  const { brood, requestsOf } = await setUp(opencode, hello, [claude, hello], [codex, hello], [gemini, hello]);

  const { code, stdout } = await brood("doctor", "--json");
  expect(jsonLines(stdout)).toMatchObject([
    ...AGENTS.map((name) => ({ name, status: "ready", version: testedRelease(name)?.version })),
    { type: "sandbox", works: true },
  ]);
  expect(code).toBe(0);
  expect(AGENTS.flatMap(requestsOf)).toEqual([]);
});
