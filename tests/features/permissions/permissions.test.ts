import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allows, parseRule } from "../../../src/features/permissions/rules.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { broodCommand, Cli } from "../../support/cli.js";
import { scratch, world } from "../../support/world.js";

describe("a rule", () => {
  const runs = (rule, subject) => allows([parseRule(rule)], { kind: "execute", subject, paths: [] }, "/");

  test.each(["npm test", "npm test -- --watch", "npm test:unit"])("for npm test* allows %j", (command) => {
    expect(runs("execute:npm test*", command)).toBe(true);
  });

  test.each([
    "npm test; rm -rf .",
    "npm test && rm -rf .",
    "npm test | sh",
    "npm test & rm x",
    "npm test\nrm -rf .",
    "npm test $(rm -rf .)",
    "npm test `rm -rf .`",
    "npm test > ~/.bashrc",
    "npm test <(rm x)",
    "sudo npm test",
    "npm install",
  ])("for npm test* does not allow %j", (command) => {
    expect(runs("execute:npm test*", command)).toBe(false);
  });

  test("allows a compound command that it spells out, and only its own kind", () => {
    expect(runs("execute:npm ci && npm test", "npm ci && npm test")).toBe(true);
    expect(runs("execute", "a; b")).toBe(true);
    expect(runs("edit", "ls")).toBe(false);
    expect(runs("execute:git * --dry-run", "git push --dry-run")).toBe(true);
    expect(runs("execute:ab*ba", "aba")).toBe(false);
  });

  test("for files covers every path, wherever dots and links lead", () => {
    const cwd = scratch();
    mkdirSync(join(cwd, "src"));
    symlinkSync(scratch(), join(cwd, "src/out"));
    const edits = (...paths) => allows([parseRule("edit:src/*")], { kind: "edit", subject: paths.join(), paths }, cwd);
    expect([edits("src/a.ts"), edits(join(cwd, "src/new/b.ts"))]).toEqual([true, true]);
    symlinkSync(join(scratch(), "not-there-yet"), join(cwd, "src/dangling"));
    symlinkSync("loop", join(cwd, "src/loop"));
    expect([edits("src/dangling"), edits("src/loop"), edits("src/out/../a.ts")]).toEqual([false, false, false]);
    expect([edits("src/../a.ts"), edits("src/out/a.ts"), edits("src/a.ts", "b.ts")]).toEqual([false, false, false]);
  });
});

const asking = (ask, kind) => ({ ask, kind, input: { command: ask }, allowed: [{ say: "y" }], denied: [{ say: "n" }] });
const asker = scriptedAgent({ turns: [{ steps: [asking("a.ts", "edit"), asking("npm test", "execute")] }] });
const requestOf = async (child) => {
  await expect.poll(async () => (await child.show()).waiting?.on).toBe("permission");
  return (await child.show()).waiting;
};

test.each([
  [{}, { allow: ["edit"] }, "yn"],
  [{ allow: ["edit"] }, { allow: ["execute:npm test*"] }, "yy"],
  [{ allow: ["edit"] }, { permissions: "deny-all" }, "nn"],
  [{}, { permissions: "deny-all", allow: ["edit"] }, "yn"],
])("with the settings %j, a root with %j is answered %s", async (settings, spawn, answers) => {
  const { brood } = await world({ ...settings, agents: { asker }, permissionTimeout: 0 });
  expect((await (await brood.spawn({ agent: "asker", prompt: "x", ...spawn })).wait()).text).toBe(answers);
});

test.each([
  [{ allow: ["edit"] }, {}, "yn"],
  [{}, { permissions: "approve-all", allow: ["edit", "execute"] }, "nn"],
  [{ permissions: "approve-all" }, { permissions: "deny-all", allow: ["edit"] }, "yn"],
  [{ permissions: "approve-all" }, { agent: "reader" }, "nn"],
])("below a parent with %j, a child with %j is answered %s", async (above, spawn, answers) => {
  const cwd = scratch();
  mkdirSync(join(cwd, ".brood/agents"), { recursive: true });
  writeFileSync(join(cwd, ".brood/agents/reader.md"), "---\nagent: asker\ntools: Read, Grep\n---\nOnly look.");
  const { start } = await world({ agents: { asker }, permissionTimeout: 0 });
  const [, turn] = await start({ ...above, cwd });
  expect((await (await turn.spawn({ agent: "asker", prompt: "x", ...spawn })).wait()).text).toBe(answers);
});

test("a relative rule keeps to the directory for which it was given", async () => {
  const { start } = await world({ agents: { asker }, permissionTimeout: 0 });
  const [, turn] = await start({ allow: ["edit:*.ts"], cwd: scratch() });
  const answers = async (options) =>
    (await (await turn.spawn({ agent: "asker", prompt: "x", ...options })).wait()).text;
  expect([await answers({}), await answers({ cwd: scratch(), allow: ["edit:*.ts"] })]).toEqual(["yn", "nn"]);
});

test("a mistyped rule is refused before anything starts", async () => {
  const { brood } = await world();
  await expect(brood.spawn({ prompt: "x", allow: ["bash:npm test"] })).rejects.toThrow(/allow.*execute/s);
});

test("a background child three levels down is seen asking, and with nobody there is denied in time", async () => {
  const { brood, start, clock } = await world({ agents: { asker } });
  let [, turn] = await start();
  for (let level = 1; level < 3; level++) [, turn] = await start({ background: true }, turn);
  const child = await turn.spawn({ agent: "asker", prompt: "x", background: true });
  const first = await requestOf(child);
  expect((await brood.list()).at(-1)).toMatchObject({ id: child.id, waiting: { asks: "edit: a.ts" } });
  await brood.approve(first.request);
  expect(await requestOf(child)).toMatchObject({ asks: "execute: npm test" });
  clock.advance(300_000);
  expect(await child.wait()).toMatchObject({
    text: "yn",
    warnings: ["Permission was denied (nobody answered within 300 s) for execute: npm test"],
  });
});

test("to approve always holds for that tree, open requests included, and for no other", async () => {
  const { brood, start } = await world({ agents: { asker } });
  const [, turn] = await start();
  const spawn = (by) => by.spawn({ agent: "asker", prompt: "x", background: true });
  const [one, two, stranger] = [await spawn(turn), await spawn(turn), await spawn(brood)];
  for (const child of [two, stranger]) await requestOf(child);
  await brood.approve((await requestOf(one)).request, { always: true });
  await brood.approve((await requestOf(two)).request, { always: true });
  for (const child of [one, two, await spawn(turn)]) expect((await child.wait()).text).toBe("yy");
  expect(await requestOf(stranger)).toMatchObject({ asks: "edit: a.ts" });
});

test("no agent can approve", async () => {
  const cli = new Cli().agents({ asker: [asking("a.ts", "edit")] });
  const id = await cli.background("asker");
  const { waiting } = await cli.until("asker", { waiting: { on: "permission" } });
  const refused = await cli.startProgram([...broodCommand, "approve", waiting.request], { env: { BROOD_CHILD_ID: id } })
    .done;
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("never an agent") });
  expect((await cli.run("approve", "asker")).stderr).toContain(`Give the id of its request, ${waiting.request}.`);
  expect(await cli.run("approve", waiting.request, "--always")).toMatchObject({
    code: 0,
    stderr: `Allowed edit: a.ts\nFrom now on, its tree is also allowed to edit: any file in ${cli.folder}.\n`,
  });
  expect((await cli.run("wait", id)).stdout).toBe("y\n");
});
