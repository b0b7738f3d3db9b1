import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { authorWorld } from "../support/author.js";
import { git, repository, traces, write } from "../support/repository.js";
import { world } from "../support/world.js";

const outcomes = async (brood) => (await brood.job("night").tasks()).map(({ outcome }) => outcome).join(" ");

test("a task waits with no worktree, and starts from the work of those before it, of which it is told", async () => {
  const { brood, repo, start, turnOf } = await authorWorld(undefined, { limits: { concurrency: 2 } });
  const first = await start([], { key: "first", agent: "puppet", into: "night", description: "Make the file" });
  let seen: unknown;
  const looks = ({ cwd, instructions }) => {
    seen = [existsSync(`${cwd}/c.txt`), instructions];
  };
  const second = await start([looks], { key: "second", after: ["first"], merge: false, worktree: true });
  const turn = await turnOf(first);
  expect(await (await start([{ "d.txt": "" }])).wait()).toMatchObject({ outcome: "landed" });
  expect([(await second.show()).waiting, traces(repo).join()]).toEqual([
    { on: "tasks" },
    expect.not.stringContaining(second.id),
  ]);
  expect((await brood.job("night").tasks())[1]).toMatchObject({ outcome: "waiting", after: ["first"] });

  write(turn.cwd, { "c.txt": "" });
  turn.end("The file is there.");
  await second.wait();
  expect(seen).toEqual([true, expect.stringMatching(/first: Make the file\nIt changed c.txt.*The file is there\./)]);
});

test("what comes after a task that did not land is blocked, names it, and starts by itself once it lands", async () => {
  const { brood, start, prompts } = await authorWorld();
  const first = await start([{ bad: "" }], { key: "a", mergeCheck: "! test -e bad" });
  await start([{ b: "" }], { key: "b", after: ["a"] });
  const last = await start([{ c: "" }], { key: "c", after: ["b"] });
  expect(await last.wait()).toMatchObject({ outcome: "blocked", error: { kind: "blocked" } });
  expect((await brood.job("night").tasks()).slice(1)).toMatchObject([
    { reason: "It comes after a, which has not landed.", next: `brood merge ${first.id} --resolve` },
    { reason: "It comes after b, and so after a, which has not landed." },
  ]);
  expect(prompts).not.toContain("Task 2");

  await first.merge({ check: "true" });
  await expect.poll(() => outcomes(brood)).toBe("landed landed landed");
  expect(prompts.slice(-2)).toEqual(["Task 2", "Task 3"]);
});

test("a blocked task names the next that is in its way, and one that was cancelled stays so", async () => {
  const { brood, start, turnOf } = await authorWorld();
  const failing = () => Promise.reject(new Error("No."));
  const [a, b] = [await start([failing, { a: "" }], { key: "a" }), await start([], { key: "b", agent: "puppet" })];
  await start([], { key: "c", after: ["a", "b"] });
  const cancelled = await start([], { key: "d", after: ["b"] });
  await Promise.all([a.wait(), cancelled.cancel()]);
  (await turnOf(b)).fail("No.");
  await b.wait();
  await brood.retry([a.id]);
  await expect.poll(() => outcomes(brood)).toBe("landed failed blocked cancelled");
  expect((await brood.job("night").tasks())[2].reason).toBe("It comes after b, which has not landed.");
});

test("a task may come after one that was unneeded or had nothing to land, and not after an unknown one or itself", async () => {
  const { start, land } = await authorWorld();
  await start([(turn) => turn.tools().end_task.execute({ outcome: "unneeded", reason: "So it is." })], { key: "a" });
  await start([], { key: "b", merge: false });
  expect(await land([{ c: "" }], { key: "c", after: ["a", "b"] })).toMatchObject({ outcome: "landed" });
  await expect(start([], { key: "d", after: ["e"] })).rejects.toThrow('no task with the key "e"');
  await expect(start([], { key: "a", after: ["c"] })).rejects.toThrow("circle");
});

test("of the tasks that are ready, the one with the longest chain behind it goes first", async () => {
  const plan = ["alone", "also", "x", "y\n  after: x", "z\n  after: y"].map(
    (task) => `- [ ] ${task.replace(/\w+/, "$&: $&")}\n`,
  );
  const cwd = repository({ "plan.md": plan.join("") });
  const author = defineAgent((turn) => write(turn.cwd, { [turn.text]: "" }) ?? "Done.");
  const { brood } = await world({ agents: { author } });
  await brood.work("plan.md", { cwd, agent: "author", sandbox: false, mergeCheck: "", concurrency: 1 });
  expect(git(cwd, "log", "--reverse", "--format=%s", "main..brood-plan").split("\n")).toEqual([
    "x",
    "y",
    "alone",
    "also",
    "z",
  ]);
});
