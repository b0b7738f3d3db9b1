import { existsSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";
import { scriptedAgent } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { isRunning } from "../support/processes.js";

const command = [process.execPath, fileURLToPath(new URL("bad-agent.mjs", import.meta.url))];

/** A daemon with a heap of 200 MB, which anything that it kept without bound would overflow. */
async function smallDaemon() {
  const cli = new Cli();
  const agents = {
    bad: { command },
    badClaude: { command, dialect: "claude" },
    badOpenCode: { command, dialect: "opencode" },
    deaf: { command: [...command, "deaf"] },
    mute: { command: [...command, "mute"] },
    good: scriptedAgent({ turns: [{ steps: [{ say: "good" }] }] }),
    patient: scriptedAgent({ turns: [{ steps: [cli.gate(), { say: "still here" }] }] }),
  };
  writeFileSync(cli.path("config.json"), JSON.stringify({ agents }));
  const env = { NODE_OPTIONS: "--max-old-space-size=200" };
  await cli.start(["run", "--background", "--name", "witness", "-a", "patient", "go"], { env }).done;
  const brood = await connect({ home: cli.home });
  onTestFinished(() => brood.close());
  const start = (prompt: string, options = {}) =>
    brood.spawn({ agent: "bad", prompt, cwd: cli.folder, background: true, permissionTimeout: "1h", ...options });
  return {
    cli,
    brood,
    start,
    /** A sibling that starts now completes, and so does one that was in mid-turn all along. */
    async expectSiblingsToComplete() {
      expect(await (await start("go", { agent: "good" })).wait()).toMatchObject({ state: "completed", text: "good" });
      cli.open();
      expect(await (await brood.get("witness")).wait()).toMatchObject({ state: "completed", text: "still here" });
    },
  };
}

test("noise, split characters, odd updates and stray replies cost nothing", async () => {
  const { cli, start, expectSiblingsToComplete } = await smallDaemon();
  const ways = ["noise", "split characters", "unknown updates", "wrong shapes", "a second reply", "a reply to nothing"];
  const reports = await Promise.all(ways.map(async (way) => (await start(way)).wait()));
  expect(reports).toMatchObject(
    ways.map((way) => ({ state: "completed", text: way === "split characters" ? "é€🐣fine" : "fine" })),
  );
  expect(await cli.run("logs", reports[3].child)).toMatchObject({ code: 0, stderr: "" });
  await expectSiblingsToComplete();
});

test("an agent that goes past a limit fails as protocol, and says which", async () => {
  const { start, expectSiblingsToComplete } = await smallDaemon();
  for (const [way, words, agent = "bad"] of [
    ["an endless line", "a line of more than 32 MiB"],
    ["endless notices", "more than 100000 entries"],
    ["endless open tool calls", "that have not finished", "badOpenCode"],
    ["endless tool output", "that have not finished"],
    ["endless requests", "more than 1000 requests open"],
    ["endless large requests", "more than 64 MiB of requests open"],
    ["deep JSON", "more than 200 levels deep"],
    ["wide JSON", "more than 1000000 JSON values"],
    ["an impossible time", "cannot be read", "badClaude"],
  ]) {
    const { error } = await (await start(way, { agent })).wait();
    expect(error, way).toMatchObject({ kind: "protocol", message: expect.stringContaining(words) });
  }
  await expectSiblingsToComplete();
});

test("a flood of text fails its run, whose report can be taken and whose child can be resumed", async () => {
  const { brood, start, expectSiblingsToComplete } = await smallDaemon();
  await start("endless text", { inbox: "flooded" });
  const [report] = await brood.inbox("flooded", { wait: true });
  expect(report.error).toMatchObject({ kind: "protocol", message: "The agent wrote a message of more than 32 MiB." });
  expect(report.text.length).toBe(32 * 2 ** 20);
  expect(await brood.inbox("flooded")).toEqual([]);

  const thinker = await start("endless thought");
  expect((await thinker.wait()).error.message).toBe("The agent wrote more than 128 MiB in one run.");
  expect(await (await thinker.send("behave")).wait()).toMatchObject({ state: "completed", text: "fine" });
  await expectSiblingsToComplete();
});

test("a line of 31 MiB is read, and long reports leave an inbox a few at a time", async () => {
  const { brood, start } = await smallDaemon();
  for (const way of ["a line of 31 MiB", "20 MiB"]) {
    const child = await start(way, { inbox: "long" });
    await expect.poll(async () => (await brood.list()).map(({ id }) => id)).not.toContain(child.id);
  }
  const lengths = async () => (await brood.inbox("long")).map(({ error, text }) => error ?? text.length);
  expect(await lengths()).toEqual([31 * 2 ** 20 + 4]);
  expect(await lengths()).toEqual([20 * 2 ** 20 + 4]);
});

test("a report lists only the first hundred warnings", async () => {
  const { start } = await smallDaemon();
  const { state, warnings } = await (await start("300 denied requests", { permissions: "deny-all" })).wait();
  expect(state).toBe("completed");
  expect(warnings.slice(99)).toEqual([expect.stringContaining("command 99"), "Further warnings are left out."]);
});

test("agents that flood, stop reading or never answer hold up no sibling, and end when cancelled", async () => {
  const { cli, start, expectSiblingsToComplete } = await smallDaemon();
  const floods = ["noise on stdout", "noise on stderr", "one line on stderr"];
  const children = await Promise.all([
    ...floods.map((way) => start(way)),
    start("x".repeat(10_000_000), { agent: "deaf" }),
    start("go", { agent: "mute" }),
  ]);
  const pidFiles = [...floods, "deaf", "mute"];
  await expect.poll(() => pidFiles.filter((name) => !existsSync(cli.path(name)))).toEqual([]);
  await expectSiblingsToComplete();
  const cancelled = await Promise.all(children.map((child) => child.cancel()));
  expect(cancelled).toMatchObject(children.map(() => ({ state: "cancelled" })));
  expect(pidFiles.filter((name) => isRunning(cli.pidIn(name)))).toEqual([]);
});

test("a stopped `logs --follow` holds up no child, and misses nothing", async () => {
  const cli = new Cli();
  const much = { run: [process.execPath, "-p", "'x'.repeat(8e6)"], say: true };
  cli.agents({ a: [{ say: "begun" }, cli.gate(), much, { say: "end" }] });
  const id = await cli.background("talker");
  const reader = cli.start(["logs", "--follow", id]);
  await expect.poll(() => reader.output.stdout).toContain("begun");
  reader.process.kill("SIGSTOP");
  cli.open();
  expect((await cli.run("wait", id)).code).toBe(0);
  reader.process.kill("SIGCONT");
  expect((await reader.done).stdout.includes(`begun${"x".repeat(8e6)}\nend`)).toBe(true);
});
