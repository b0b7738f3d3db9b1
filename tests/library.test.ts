import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, defineAgent, openSupervisor } from "../src/index.js";
import { scratch, world } from "./support/world.js";

test.each([
  [openSupervisor, { agents: { bare: async () => "" } }, /agents\.bare.*defineAgent/],
  [openSupervisor, { agents: [defineAgent(async () => "")] }, /agents: expected an object; got a list/],
  [openSupervisor, "./state", /expected an object/],
  [connect, { agents: {} }, /unknown key "agents"/],
])("a newcomer's mistake %# is refused with its cause", async (open, options, message) => {
  await expect(open(options)).rejects.toMatchObject({ code: "usage", message: expect.stringMatching(message) });
});

test("the report of a function with a bug says where that is", async () => {
  const { brood } = await world({ agents: { buggy: defineAgent(async (turn) => turn.no.such) } });
  expect((await (await brood.spawn({ agent: "buggy", prompt: "go" })).wait()).error).toMatchObject({
    kind: "unknown",
    hint: expect.stringMatching(/^It was thrown at .*library\.test\.ts:\d+/),
  });
});

test("a new home inside a repository stays out of its commits", async () => {
  const cwd = scratch();
  execFileSync("git", ["init", "--quiet"], { cwd });
  await world({ home: join(cwd, "state") });
  expect(execFileSync("git", ["status", "--porcelain"], { cwd, encoding: "utf8" })).toBe("");
});
