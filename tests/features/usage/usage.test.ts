import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { totalUsage } from "../../../src/lifecycle/index.js";
import { openDatabase } from "../../../src/store/sqlite.js";
import { Cli } from "../../support/cli.js";
import { scratch, world } from "../../support/world.js";

const spender = (costUsd, error?) =>
  defineAgent(async function* () {
    yield { kind: "usage", usage: { inputTokens: 10, costUsd } };
    if (error) throw new Error(error);
    yield "Done.";
  });

test("each agent of a run that fell back has its own cost, and an unknown cost is not zero", async () => {
  const agents = { first: spender(1, "Usage limit reached"), second: spender(0.25), blind: spender(undefined) };
  const { brood, clock } = await world({ agents });
  const report = await (await brood.spawn({ agent: "first", fallback: ["second"], prompt: "x", cwd: "/" })).wait();
  clock.advance(3_600_000);
  await (await brood.spawn({ agent: "blind", prompt: "x", cwd: "/" })).wait();
  expect(report.usage).toEqual({ inputTokens: 20, costUsd: 1.25 });
  expect(await brood.usage()).toEqual([
    { group: "first", runs: 1, inputTokens: 10, costUsd: 1, unpriced: 0 },
    { group: "second", runs: 1, inputTokens: 10, costUsd: 0.25, unpriced: 0 },
    { group: "blind", runs: 1, inputTokens: 10, unpriced: 1 },
  ]);
  expect(await brood.usage({ by: "project" })).toEqual([
    { group: "/", runs: 2, inputTokens: 30, costUsd: 1.25, unpriced: 1 },
  ]);
  clock.advance(86_400_000);
  await brood.run({ agent: "second", prompt: "x" });
  const days = await brood.usage({ by: "day" });
  expect(days.reduce((sum, { runs }) => sum + runs, 0)).toBe(3);
  expect(days.at(-1)).toMatchObject({ group: new Date(clock.now()).toLocaleDateString("sv"), runs: 1, costUsd: 0.25 });
  expect(await brood.usage({ since: "30m" })).toMatchObject([{ group: "second", runs: 1 }]);
});

test("the ledger begins with the runs of a format 1 store", async () => {
  const home = scratch();
  copyFileSync("tests/fixtures/stores/format-1.db", join(home, "brood.db"));
  const { brood } = await world({ home });
  expect(await brood.usage()).toEqual([
    { group: "worker", runs: 2, inputTokens: 20, costUsd: 1, unpriced: 0 },
    { group: "lead", runs: 1, unpriced: 1 },
  ]);
});

test("the runs of a format 1 store are put on the project that their directory is in", async () => {
  const [home, project] = [scratch(), scratch()];
  mkdirSync(join(project, "src"));
  writeFileSync(join(project, ".git"), "");
  copyFileSync("tests/fixtures/stores/format-1.db", join(home, "brood.db"));
  const database = openDatabase(join(home, "brood.db"));
  database.prepare("UPDATE children SET body = json_set(body, '$.spec.cwd', ?)").run(join(project, "src"));
  database.close();
  const { brood } = await world({ home });
  expect(await brood.usage({ by: "project" })).toMatchObject([{ group: project, runs: 3 }]);
});

test("after a fallback, a resume and a prune, every grouping adds up to the sum of the reports", async () => {
  const { brood } = await world({ agents: { first: spender(1, "Usage limit reached"), second: spender(0.25) } });
  const child = await brood.spawn({ agent: "first", fallback: ["second"], prompt: "x" });
  const reports = [await child.wait()];
  await child.send("again");
  reports.push(await child.wait(), await brood.run({ agent: "first", prompt: "x" }));
  await brood.prune({ olderThan: 0 });
  expect(await brood.list({ all: true })).toEqual([]);
  const spent = totalUsage(reports.map(({ usage }) => usage));
  expect(spent.costUsd).toBeGreaterThanOrEqual(2.5);
  for (const by of ["agent", "model", "job", "day", "project"])
    expect(totalUsage(await brood.usage({ by }))).toEqual(spent);
});

test("`brood usage` shows a table with a total, also after a prune", async () => {
  const cli = new Cli().agents({ a: [{ usage: { inputTokens: 1200, costUsd: 2 } }, { say: "Done." }] });
  await cli.run("run", "x");
  expect(await cli.json("prune", "--older-than", "0")).toHaveLength(1);
  expect((await cli.run("usage")).stdout).toMatch(/^a +1 +1,200 +\? +\$2.00 +█{20}\ntotal +1 +1,200 +\? +\$2.00\n$/m);
});
