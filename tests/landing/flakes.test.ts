import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Random } from "../../scripts/chaos/random.mjs";
import { judgeWith } from "../../src/landing/checks/flakes.js";
import { authorWorld } from "../support/author.js";
import { Night, on } from "../support/night.js";
import { read, write } from "../support/repository.js";
import { scratch, transcript } from "../support/world.js";

describe("whether a failure counts", () => {
  const failure = { fault: "exited with code 1", output: "" };
  const { signal } = new AbortController();
  const checkOf = (core, fails) => ({
    core,
    signal,
    project: "",
    command: "",
    run: async () => (fails() ? failure : undefined),
  });

  test("a check that fails one run in five blames one of eighty good changes in under one night of forty", async () => {
    const random = new Random("flakes");
    let spoiled = 0;
    for (let night = 0; night < 1000; night++) {
      const check = checkOf({ life: {} }, () => random.oneIn(5));
      const judgements = await Promise.all(Array.from({ length: 80 }, () => judgeWith(check, check.run)));
      if (judgements.some((each) => each.failure)) spoiled++;
      expect(await judgeWith({ ...check, run: async () => failure })).toEqual({ failure });
    }
    expect(spoiled).toBeLessThan(25);
  });

  test("a change with which a steady check fails every other run is at fault", async () => {
    let runs = 0;
    const check = checkOf({ life: {} }, () => runs++ % 2 === 0);
    expect(await judgeWith(check, async () => undefined)).toMatchObject({
      failure: { fault: "exited with code 1 in 8 of 15 runs" },
    });
  });
});

test("a check that fails once by chance blames nobody, and the summary names it once, with its output", async () => {
  const night = new Night().agents({ author: [on("Do", "touch $BROOD_CHILD_ID")] });
  write(night.cli.home, { "rows.csv": "id\n1\n2\n3\n" });
  const hasWork = "ls | grep -qx '[0-9a-f]*'";
  const check = `if ${hasWork} && mkdir ${night.cli.path("once")} 2>/dev/null; then echo "timed"" out"; exit 1; fi`;
  const { code, stdout, stderr } = await night.run(
    "map",
    night.cli.path("rows.csv"),
    "-p",
    "Do {id}",
    "--merge",
    "--merge-check",
    check,
  );
  expect([code, night.prompts("author").length]).toEqual([0, 3]);
  expect((stdout + stderr).match(/is flaky.*\n +timed out/g)).toHaveLength(1);
  const verdicts = (await night.json("events")).flatMap(({ task }) =>
    task?.outcome === "landed" ? task.verdicts : [],
  );
  expect(verdicts.filter(({ state }) => state === "flaky")).toMatchObject([{ gate: "merge" }]);
});

test("checks that get in each other's way are repeated alone, and no author is sent to mend", async () => {
  const { land, prompts } = await authorWorld();
  const [lock, clashed] = [`${scratch()}/lock`, `${scratch()}/clashed`];
  const check = `mkdir ${lock} || { touch ${clashed}; exit 1; }; until test -e ${clashed}; do sleep 0.02; done; rmdir ${lock}`;
  const reports = await Promise.all([1, 2, 3, 4].map((name) => land([{ [name]: "" }], { check })));
  expect([reports.map(({ outcome }) => outcome), prompts.length]).toEqual([Array(4).fill("landed"), 4]);
});

test("the time that a check waits for another's repeat does not count against its run's timeout", async () => {
  const { start, clock } = await authorWorld();
  const [failed, repeating, go] = ["failed", "repeating", "go"].map((name) => `${scratch()}/${name}`);
  const slow = `mkdir ${failed} 2>/dev/null && exit 1; touch ${repeating}; until test -e ${go}; do sleep 0.02; done`;
  await start([{ a: "" }], { check: slow });
  await expect.poll(() => existsSync(repeating)).toBe(true);
  const second = await start([{ b: "" }], { check: "true", timeout: 5 });
  await expect.poll(async () => (await transcript(second)).at(-1).text).toContain("Checking with");
  clock.advance(10_000);
  writeFileSync(go, "");
  expect(await second.wait()).toMatchObject({ outcome: "landed" });
});

test("a check is not called flaky for failing on files that something else wrote under it", async () => {
  const { land, prompts, repo } = await authorWorld();
  const check = `if mkdir ${scratch()}/once 2>/dev/null; then echo late > a.txt; fi; grep -q good a.txt`;
  const report = await land([{ "a.txt": "good\n" }], { check });
  expect([report.outcome, report.flake, prompts.length]).toEqual(["landed", undefined, 1]);
  expect(read(repo, "a.txt")).toBe("good\n");
});

test("a check that writes a log on every run is still called flaky when it is", async () => {
  const { land } = await authorWorld({ "a.txt": "a\n", log: "" });
  const check = `echo ran >> log; ! mkdir ${scratch()}/once 2>/dev/null`;
  expect(await land([{ "a.txt": "good\n" }], { check })).toMatchObject({ outcome: "landed", flake: {} });
});
