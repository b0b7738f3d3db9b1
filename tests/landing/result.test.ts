import { expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { Night, on } from "../support/night.js";
import { read, write } from "../support/repository.js";

const ending = (outcome, reason) => (turn) =>
  turn
    .tools()
    .end_task.execute({ outcome, reason })
    .then(() => "Said so.");

test("a child that changes nothing is asked once, and is then blocked with its words, until a retry does the task", async () => {
  const night = new Night().agents({
    author: [
      on("not done", "echo A > a.txt"),
      on("No file was changed", ":", "Which database?"),
      on("", ":", "Fixed."),
    ],
  });
  const { code, stderr } = await night.run("run", "task", "--job", "j", "--key", "k", "--merge");
  expect([code, stderr]).toEqual([1, expect.stringMatching(/blocked: +Which database\?/)]);
  expect(night.prompts("author")).toEqual([expect.stringContaining("end_task"), expect.stringContaining("end_task")]);
  expect(await night.run("merge", "--job", "j", "--resolve")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("1 blocked"),
  });

  expect(await night.run("merge", "--job", "j", "--force")).toMatchObject({ code: 1 });
  await night.run("retry", "--job", "j");
  expect(await night.run("wait", "--job", "j")).toMatchObject({ code: 0 });
  expect(read(night.repo, "a.txt")).toBe("A\n");
});

test("end_task is there with --no-delegate, and `unneeded` is a success", async () => {
  const call = { call: "end_task", args: { outcome: "unneeded", reason: "It is so already." } };
  const night = new Night().agents({ author: [{ steps: [call, { say: "Nothing to do." }] }] });
  const { code, stdout } = await night.run("run", "task", "--merge", "--no-delegate", "--json");
  expect([code, JSON.parse(stdout).outcome, night.prompts("author").length]).toEqual([0, "unneeded", 1]);
});

test("`unneeded` holds only if the check and the reviewer agree, and no file has changed", async () => {
  const { land, reviews, brood, prompts } = await authorWorld();
  const unneeded = ending("unneeded", "It is so already.");
  await land([unneeded], { check: "true", review: "yes" });
  expect(await brood.job("night").tasks()).toMatchObject([{ outcome: "unneeded", reason: "It is so already." }]);
  expect(reviews[0].text).toMatch(/nothing had to change.*It is so already\./s);
  expect(await land([unneeded, unneeded], { check: "false" })).toMatchObject({ outcome: "failed" });

  const stray = (turn) => write(turn.cwd, { "notes.txt": "" }) ?? unneeded(turn);
  expect(await land([stray, stray])).toMatchObject({ outcome: "blocked" });
  expect(prompts.at(-1)).toContain("but files have");
});

test("`blocked` keeps half-done work off the branch and in its worktree, also as the answer to an objection", async () => {
  const { start, brood, commits } = await authorWorld();
  const child = await start([{ "a.txt": "half\n" }, ending("blocked", "It needs a key."), { "a.txt": "whole\n" }], {
    check: "grep -q whole a.txt",
  });
  const { worktree } = await child.wait();
  expect(await brood.job("night").tasks()).toMatchObject([{ outcome: "blocked", reason: "It needs a key." }]);
  expect([await child.merge(), read(worktree.path, "a.txt"), commits()]).toMatchObject([
    { state: "held" },
    "half\n",
    0,
  ]);

  await child.send("Here is the key.");
  expect(await child.wait()).toMatchObject({ outcome: "landed" });
});

test("a child that is blocked owes no answer that fits its schema", async () => {
  const { land } = await authorWorld();
  const report = await land([ending("blocked", "It needs a key.")], { schema: { type: "object" } });
  expect(report).toMatchObject({ outcome: "blocked", merge: { reason: "It needs a key." } });
});

test("a child whose work is not to land has no end_task, and need change nothing", async () => {
  const { land } = await authorWorld();
  const report = await land([(turn) => Object.keys(turn.tools()).join()], { merge: false, worktree: true });
  expect(report).toMatchObject({ outcome: "completed", text: expect.not.stringContaining("end_task") });
});
