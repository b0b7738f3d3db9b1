import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/store/sqlite.js";
import { scriptedAgent } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { isRunning } from "../support/processes.js";
import { runProgram } from "../support/program.js";
import { readLog, scratch, world } from "../support/world.js";

const storeOf = (home) => join(home, "brood.db");

function alter(home, sql) {
  const database = openDatabase(storeOf(home));
  database.exec(sql);
  database.close();
}

test("on a full disk, agents are ended, waits get the cause, and nothing that was acknowledged is lost", async () => {
  const [home, log] = [scratch(), join(scratch(), "log")];
  const held = scriptedAgent({ log, turns: [{ steps: [{ say: "holding" }, { hold: true }] }] });
  const ran = await runProgram(
    `const agents = { held: ${JSON.stringify(held)}, wordy: defineAgent(async () => "x".repeat(50_000)) };
    const brood = await openSupervisor({ home: ${JSON.stringify(home)}, agents });
    const held = await brood.spawn({ agent: "held", prompt: "x", name: "held" });
    for await (const { kind } of held.messages()) if (kind === "text") break;
    const errors = [held.wait(), brood.inbox("other", { wait: true })].map((call) => call.catch((error) => error.message));
    const reported = [];
    try {
      for (;;) reported.push((await (await brood.spawn({ agent: "wordy", prompt: "x" })).wait()).child);
    } catch (error) {
      console.log(JSON.stringify({ reported, errors: [error.message, ...(await Promise.all(errors))] }));
    }
    await brood.close();`,
    { shell: "ulimit -f 4000;" },
  );
  expect(ran).toMatchObject({ code: 0, stderr: "" });
  const { reported, errors } = JSON.parse(ran.stdout);
  expect(errors).toEqual(Array(3).fill(expect.stringContaining("The disk is full")));
  expect(isRunning(readLog(log).starts[0].pid)).toBe(false);

  const { brood } = await world({ home });
  expect(reported.length).toBeGreaterThan(3);
  for (const id of reported) expect((await (await brood.get(id)).wait()).text).toHaveLength(50_000);
  expect(await (await brood.get("held")).wait()).toMatchObject({ error: { kind: "interrupted" }, text: "holding" });
});

test("a daemon whose store is locked under it gives the cause, and the next one takes up its runs", async () => {
  const cli = new Cli().agents({ held: [{ say: "holding" }, { hold: true }] });
  await cli.background("held");
  await cli.untilSaid("held", "holding");
  const other = openDatabase(storeOf(cli.home));
  other.exec("BEGIN IMMEDIATE");
  expect(await cli.run("run", "x")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Another program is writing"),
  });
  other.exec("ROLLBACK");
  other.close();
  await cli.until("held", { state: "failed" });
  expect(await cli.json("ps", "--all")).toHaveLength(1);
});

test("a supervisor whose store breaks in the middle of a spawn still closes, and frees its home", async () => {
  const { brood, home } = await world();
  const other = openDatabase(storeOf(home));
  other.exec("BEGIN IMMEDIATE");
  await expect(brood.spawn({ prompt: "x" })).rejects.toThrow("Another program is writing");
  other.exec("ROLLBACK");
  other.close();
  await brood.close();
  expect(await (await world({ home })).brood.list({ all: true })).toEqual([]);
});

test.each([
  ["is not a database", "It is damaged", (home) => writeFileSync(storeOf(home), "my notes\n".repeat(1000))],
  [
    "has lost its tail",
    "It is damaged",
    (home) => writeFileSync(storeOf(home), readFileSync(storeOf(home)).subarray(0, 9000)),
  ],
  ["has a newer format", "Upgrade broodkit", (home) => alter(home, "PRAGMA user_version = 99")],
  ["is another program's", "another program's", (home) => alter(home, "PRAGMA user_version = 0")],
])("a store that %s is refused and left as it is", async (_, wayOut, spoil) => {
  const cli = new Cli().agents({ agent: [{ say: "ok" }] });
  await cli.run("run", "x");
  await cli.run("daemon", "stop");
  spoil(cli.home);
  const before = readFileSync(storeOf(cli.home));
  const refused = await cli.run("run", "x");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(wayOut) });
  expect(refused.stderr).toContain(storeOf(cli.home));
  expect(readFileSync(storeOf(cli.home)).equals(before)).toBe(true);
});

test("a store that is read-only is refused at the start", async () => {
  const home = join(scratch(), "home");
  chmodSync(join(home, ".."), 0o777);
  // Root may write anything, so the program gives that up once it has loaded what it needs.
  const ran = await runProgram(`
    import { chmodSync } from "node:fs";
    await (await openSupervisor({ home: ${JSON.stringify(scratch())} })).close();
    if (process.geteuid() === 0) process.seteuid(65534);
    const open = () => openSupervisor({ home: ${JSON.stringify(home)} });
    await (await open()).close();
    chmodSync(${JSON.stringify(storeOf(home))}, 0o400);
    await open().then(() => console.log("opened"), (error) => console.log(error.code, error.message));`);
  expect(ran.stdout).toMatch(/^unavailable .*writable/);
});
