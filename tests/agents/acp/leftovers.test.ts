import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { world } from "../../support/world.js";

async function warningsOf(steps, options = {}) {
  const agent = scriptedAgent({ turns: [{ steps: [...steps, { say: "Started." }] }] });
  const { brood } = await world({ agents: { agent } });
  const child = await brood.spawn({ agent: "agent", prompt: "Build", ...options });
  return (await child.wait()).warnings;
}

test.each(["child", "session", "orphan"])("a command that is left running as a %s is named", async (leave) => {
  expect(await warningsOf([{ leave }])).toEqual(["What it left running was ended with the run: `sleep 600`."]);
});

test("a command in a process that stays warm is not said to have been ended", async () => {
  expect(await warningsOf([{ leave: "orphan" }], { keepAlive: "1m" })).toEqual([
    "What it left running will end with the agent's process: `sleep 600`.",
  ]);
});

test("a command's name is short, and holds no secret or control character", async () => {
  const start = `require("node:child_process").spawn("sleep", ["600"], { argv0: process.argv[1], stdio: "ignore" }).unref()`;
  const name = `build\u001b[2J https://me:hunter2@example.com\n${"and more ".repeat(50)}`;
  const [warning] = await warningsOf([{ run: [process.execPath, "-e", start, name] }]);
  expect(warning).toMatch(/: `build[ -~]{1,75}…`\.$/);
  expect(warning).not.toContain("hunter2");
});
