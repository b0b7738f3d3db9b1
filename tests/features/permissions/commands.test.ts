import { existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { broodCommand, Cli } from "../../support/cli.js";
import { scratch, world } from "../../support/world.js";

const CHECK = "touch checked";
const leaf = { when: "^leaf", steps: [{ say: "leaf is done" }] };
const spawning = (args) => ({ call: "spawn_agent", args: { prompt: "leaf", name: "leaf", ...args }, say: true });

/** A parent that takes one step, in a directory with a folder and a link that leads out. */
async function parentThat(step, options = {}, settings = {}) {
  const cwd = realpathSync(scratch());
  mkdirSync(join(cwd, "part"));
  symlinkSync(scratch(), join(cwd, "out"));
  const { brood } = await world({ ...settings, agents: { lead: scriptedAgent({ turns: [leaf, { steps: [step] }] }) } });
  const parent = await brood.spawn({ agent: "lead", prompt: "lead", cwd, ...options });
  return { brood, parent, cwd, wasChecked: (folder = "") => existsSync(join(cwd, folder, "checked")) };
}

test.each([{ permissions: "approve-all" }, { permissions: "deny-all", allow: ["execute:touch *"] }])(
  "a parent with %j has its check run unasked, in the folder that it names",
  async (options) => {
    const { parent, wasChecked } = await parentThat(spawning({ check: CHECK, cwd: "part" }), options);
    expect((await parent.wait()).text).toContain("leaf is done");
    expect([wasChecked(), wasChecked("part")]).toEqual([false, true]);
  },
);

test.each([
  [{ permissions: "deny-all" }, "deny-all"],
  [{ permissions: "approve-all", readOnly: true }, "read-only"],
  [{ allow: ["execute:npm *"], permissionTimeout: 0 }, "nobody is there to ask"],
])("a parent with %j is refused a check", async (options, why) => {
  const { parent, wasChecked } = await parentThat(spawning({ check: CHECK }), options);
  expect((await parent.wait()).text).toContain(`denied (${why})`);
  expect(wasChecked()).toBe(false);
});

test.each([
  ["approve", "leaf is done", true],
  ["deny", "was not approved", false],
])("a check that needs a person waits for them to %s it", async (answer, said, checked) => {
  const { brood, parent, wasChecked } = await parentThat(spawning({ check: CHECK }));
  await expect.poll(() => brood.requests()).toMatchObject([{ asks: `execute: ${CHECK}` }]);
  await brood[answer]((await brood.requests())[0].id);
  expect((await parent.wait()).text).toContain(said);
  expect(wasChecked()).toBe(checked);
});

test("a check from a child's shell needs its permission too, in a run and in a merge", async () => {
  const cli = new Cli();
  const brood = (...args) => ({ run: ["sh", "-c", '"$@" 2>&1', "sh", ...broodCommand, ...args], say: true });
  const steps = [
    brood("run", "leaf", "--check", "touch refused"),
    brood("run", "leaf", "--name", "leaf", "--check", CHECK),
    brood("merge", "leaf", "--check", "touch refused"),
  ];
  cli.agents({ lead: { turns: [leaf, { steps }] } });
  const { stdout } = await cli.run("run", "lead", "--deny-all", "--allow", `execute:${CHECK}`);
  expect(stdout.match(/needs your own permission/g)).toHaveLength(2);
  expect(["refused", "checked"].map((name) => existsSync(cli.path(name)))).toEqual([false, true]);
});

test("a check from the tools of a program's own loop is judged by the settings", async () => {
  const { brood } = await world({ permissions: "deny-all", agents: { leaf: scriptedAgent({ turns: [leaf] }) } });
  const { spawn_agent } = await brood.tools({ inbox: "loop" });
  const asked = spawn_agent.execute({ prompt: "leaf", subagent_type: "leaf", check: "true" });
  await expect(asked).rejects.toThrow("denied (deny-all)");
});

test.each(["..", "out", "/"])("a model cannot start a child in %s", async (cwd) => {
  const { parent } = await parentThat(spawning({ cwd }), { permissions: "approve-all" });
  expect((await parent.wait()).text).toContain("is outside your directory");
});

test("a read-only child is denied edits and commands whatever else allows them, and your own check runs", async () => {
  const asking = (kind) => ({ ask: "a", kind, allowed: [{ say: "y" }], denied: [{ say: "n" }] });
  const looker = scriptedAgent({ turns: [{ steps: ["read", "edit", "execute"].map(asking) }] });
  const { brood } = await world({ agents: { looker } });
  const cwd = scratch();
  const options = { readOnly: true, permissions: "approve-all", allow: ["edit"], check: CHECK, cwd };
  expect((await (await brood.spawn({ agent: "looker", prompt: "x", ...options })).wait()).text).toBe("ynn");
  expect(existsSync(join(cwd, "checked"))).toBe(true);
});
