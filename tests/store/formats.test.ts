import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, transcript, world } from "../support/world.js";

const STORES = "tests/fixtures/stores";

test.each(readdirSync(STORES))("a store like %s opens whole, and its children can go on", async (name) => {
  const home = scratch();
  copyFileSync(join(STORES, name), join(home, "brood.db"));
  const { brood } = await world({ home, agents: { worker: { run: async () => "Went on." } } });
  expect(await brood.list({ all: true })).toMatchObject([
    { name: "lead", state: "completed", treeUsage: { inputTokens: 20, costUsd: 1 } },
    { name: "done", state: "completed" },
    { name: "failed", state: "failed" },
  ]);
  expect(await brood.inbox("unread")).toMatchObject([{ text: "One of two." }]);
  const lead = await brood.get("lead");
  expect(await lead.tasks()).toMatchObject([{ subject: "Parse" }]);
  expect((await transcript(lead)).filter(({ kind }) => kind === "report").map(({ data }) => data)).toMatchObject([
    { text: "Did a little, naïvely." },
    { error: { kind: "quota" } },
  ]);
  expect(await (await (await brood.get("failed")).send("go on")).wait()).toMatchObject({ run: 2, text: "Went on." });
});

test("the current format has its fixture, from scripts/record-store.mjs", async () => {
  const { brood, home } = await world();
  await brood.close();
  const format = readFileSync(join(home, "brood.db")).readUInt32BE(60);
  expect(existsSync(join(STORES, `format-${format}.db`))).toBe(true);
});
