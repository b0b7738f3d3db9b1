import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, defineAgent, openSupervisor } from "../../../src/index.js";
import { Cli } from "../../support/cli.js";
import { world } from "../../support/world.js";
import { serve } from "../mcp/outside/host.js";

test.each([
  [openSupervisor, { agents: { bare: async () => "" } }, /agents\.bare.*defineAgent/],
  [openSupervisor, { agents: [defineAgent(async () => "")] }, /agents: expected an object; got a list/],
  [openSupervisor, "./state", /expected an object/],
  [connect, { agents: {} }, /unknown key "agents"/],
])("a newcomer's mistake %# is refused with its cause", async (open, options, message) => {
  await expect(open(options)).rejects.toMatchObject({ code: "usage", message: expect.stringMatching(message) });
});

test.each([
  ["reads what is not there", async (turn) => turn.no.such],
  ["quotes another's stack", () => Promise.reject(new Error("It said:\n    at x (/other/file.js:1:1)"))],
])("the report of a function that %s says where it threw", async (_, run) => {
  const { brood } = await world({ agents: { buggy: defineAgent(run) } });
  expect((await (await brood.spawn({ agent: "buggy", prompt: "go" })).wait()).error).toMatchObject({
    kind: "unknown",
    hint: expect.stringMatching(/^It was thrown at .*library\.test\.ts:\d+/),
  });
});

test.each([
  ["a program", (cli) => world({ home: cli.home })],
  ["the daemon", (cli) => cli.run("ps")],
  ["--no-daemon", (cli) => cli.run("send", "--no-daemon", "nobody", "go")],
  ["brood mcp", async (cli) => (await serve(cli)).call("list_agents")],
])("a home that %s makes inside a repository stays out of its commits", async (_, use) => {
  const cli = new Cli("state");
  execFileSync("git", ["init", "--quiet"], { cwd: cli.folder });
  await use(cli);
  expect(existsSync(join(cli.home, "brood.db"))).toBe(true);
  expect(execFileSync("git", ["status", "--porcelain"], { cwd: cli.folder, encoding: "utf8" })).toBe("");
});
