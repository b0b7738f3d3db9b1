import { describe, expect, test } from "vitest";
import { adding, planOf, planWorld } from "../support/plan-world.js";
import { commit, read } from "../support/repository.js";

describe("a rebase", () => {
  test("builds on today's main at one run of the check, and has an author mend what conflicts", async () => {
    const tasks = { ...adding("a"), b: { edits: { list: "b\n" }, mend: { list: "main\nb\n" } } };
    const { work, rebase, repo, git, subjects, ticked, checks, turns } = await planWorld(tasks, { list: "" });
    await work();
    commit(repo, { today: "", "plan.md": `${planOf(tasks)}- [ ] later: Do later\n` });
    const runs = checks();
    await rebase();
    expect([git("merge-base", "main", "brood-plan"), ticked(), checks() - runs]).toEqual([
      git("rev-parse", "main"),
      ["a", "b"],
      1,
    ]);
    await rebase();
    expect(checks() - runs).toBe(1);

    commit(repo, { list: "main\n" });
    expect(await rebase()).toEqual({ a: "landed", b: "landed" });
    expect([subjects(), git("show", "brood-plan:list"), turns]).toEqual([["Do a", "Do b"], "main\nb", ["a", "b", "b"]]);
  });

  test.each([
    ["a merge", (git) => git("merge", "--no-ff", "-m", "Merge", "brood-plan~")],
    ["a squash", (git) => git("merge", "--squash", "brood-plan~") + git("commit", "-m", "Last night")],
    ["cherry-picks", (git) => git("cherry-pick", "main..brood-plan~")],
  ])("knows the tasks that main has by %s, though it has edited them since", async (_, bringIn) => {
    const tasks = { a: { edits: { list: "a\n", extra: "" } }, b: { edits: { list: "b\n" } }, ...adding("c") };
    const { work, rebase, task, repo, git, subjects, files, turns, brood } = await planWorld(tasks, { list: "" });
    await work();
    commit(repo, { today: "" });
    bringIn(git);
    git("rm", "extra");
    commit(repo, { list: "edited\n" });
    expect(await rebase()).toEqual({ a: "landed", b: "landed", c: "landed" });
    expect([subjects(), files(), turns.length]).toEqual([["Do c"], ["c", "list", "today"], 3]);
    const { child, commits } = await task("b");
    expect(git("rev-list", "main")).toContain(commits[0]);
    expect((await (await brood.get(child)).diff()).patch).toContain("-a\n+b\n");
    expect([await work(), turns.length]).toEqual([{ a: "landed", b: "landed", c: "landed" }, 3]);
  });

  test("onto a base that fails the check changes nothing, and another branch that is named is followed", async () => {
    const { work, rebase, repo, git, files } = await planWorld(adding("a"), {}, "test ! -e red");
    await work();
    git("branch", "release");
    commit(repo, { red: "" });
    const before = git("for-each-ref");
    await expect(rebase()).rejects.toThrow(/which brood-plan would be built on.*brood-plan is as it was/);
    await expect(rebase({ onto: "nothing" })).rejects.toThrow("names no commit");
    expect(git("for-each-ref")).toBe(before);
    git("switch", "release");
    commit(repo, { fix: "" });
    await rebase({ onto: "release" });
    commit(repo, { more: "" });
    git("switch", "main");
    await rebase();
    expect(files()).toEqual(["a", "fix", "more"]);
  });

  test("keeps what a person did in a merge of main, and a task can still be dropped", async () => {
    const { work, rebase, drop, repo, git, files, turns } = await planWorld(
      { a: { edits: { list: "a\n" } }, ...adding("b") },
      { list: "" },
    );
    await work();
    commit(repo, { list: "main\n" });
    git("switch", "brood-plan");
    git("merge", "-s", "ours", "--no-commit", "main");
    commit(repo, { list: "resolved\n", mine: "" });
    git("switch", "main");
    commit(repo, { today: "" });
    await rebase();
    expect([files(), git("show", "brood-plan:list"), turns.length]).toEqual([
      ["b", "list", "mine", "today"],
      "resolved",
      2,
    ]);
    await drop("b");
    expect([files(), git("show", "brood-plan:list")]).toEqual([["list", "mine", "today"], "resolved"]);
    expect(git("log", "--format=%s", "brood-plan")).not.toContain("Do b");
  });

  test("after a squash, keeps a person's edit of the plan", async () => {
    const { work, rebase, repo, git } = await planWorld(adding("a", "b"));
    await work();
    git("merge", "--squash", "brood-plan");
    git("commit", "-m", "Last night");
    git("switch", "brood-plan");
    commit(repo, { "plan.md": `${read(repo, "plan.md")}- [ ] new: Do new\n` });
    git("switch", "main");
    await rebase();
    expect([git("rev-list", "--count", "main..brood-plan"), git("show", "brood-plan:plan.md")]).toEqual([
      "1",
      expect.stringContaining("Do new"),
    ]);
  });

  test("keeps a person's side branch, and leaves out their merge of main", async () => {
    const { work, rebase, repo, git, files } = await planWorld(adding("a"));
    await work();
    git("switch", "-c", "side");
    commit(repo, { side: "" });
    git("switch", "main");
    commit(repo, { today: "one\n" });
    git("switch", "brood-plan");
    for (const branch of ["main", "side"]) git("merge", "-m", `Merge ${branch}`, branch);
    git("switch", "main");
    commit(repo, { today: "two\n" });
    await rebase();
    expect([files(), git("log", "--first-parent", "--format=%s", "main..brood-plan")]).toEqual([
      ["a", "side", "today"],
      "Merge side\nDo a",
    ]);
    expect(git("rev-parse", "brood-plan^2")).toBe(git("rev-parse", "side"));
  });
});

describe("every night starts from today", () => {
  test("three nights on one plan, with main moving and a squash between them, leave nothing piling up", async () => {
    const tasks = adding("a", "b", "c", "d");
    const { work, repo, git, files, subjects, turns, brood, clock } = await planWorld(tasks);
    await work({ only: ["a", "b"] });
    commit(repo, { monday: "" });
    await work({ only: ["c"] });
    expect([files(), subjects()]).toEqual([
      ["a", "b", "c", "monday"],
      ["Do a", "Do b", "Do c"],
    ]);
    git("merge", "--squash", "brood-plan");
    git("commit", "-m", "Two nights");
    commit(repo, { tuesday: "" });
    await work();
    expect([subjects(), turns]).toEqual([["Do d"], ["a", "b", "c", "d"]]);
    const refs = () =>
      git("for-each-ref", "--format=%(refname)")
        .replace(/old\/\w+/g, "old")
        .split("\n");
    await brood.prune();
    expect(refs()).toEqual(["refs/brood-old", "refs/heads/brood-plan", "refs/heads/main"]);
    clock.advance(1);
    await brood.prune({ olderThan: 0 });
    expect([refs(), git("worktree", "list").split("\n").length]).toEqual([
      ["refs/heads/brood-plan", "refs/heads/main"],
      1,
    ]);

    // Its tasks are pruned by now, and their ticks lie beside a new line of the plan.
    Object.assign(tasks, adding("e"));
    commit(repo, { "plan.md": `${read(repo, "plan.md")}- [ ] e: Do e\n` });
    expect([await work(), subjects(), git("show", "brood-plan:plan.md").includes("[ ]")]).toEqual([
      { e: "landed" },
      ["Do d", "Do e"],
      false,
    ]);
  });

  test("a night waits for the tasks that its rebase has sent back to their authors", async () => {
    const tasks = { a: { edits: { list: "a\n" }, mend: { list: "both\n" } }, b: { edits: { b: "" }, after: "a" } };
    const { work, repo, git, subjects } = await planWorld(tasks, { list: "" });
    await work({ only: ["a"] });
    commit(repo, { list: "main\n" });
    expect([await work(), subjects(), git("show", "brood-plan:list")]).toEqual([
      { a: "landed", b: "landed" },
      ["Do a", "Do b"],
      "both",
    ]);
  });

  test("a new job is refused a stale branch with unmerged work, and moves it up once that is squashed", async () => {
    const { work, repo, git, files, brood, terms } = await planWorld(adding("a", "b"));
    await work({ only: ["a"], into: "night" });
    commit(repo, { today: "" });
    const run = () => brood.run({ ...terms, prompt: "Do b", job: "next", merge: true, into: "night" });
    await expect(run()).rejects.toThrow(/night lacks the newest commits of main.*brood rebase.*Nothing was started/);
    git("merge", "--squash", "night");
    git("commit", "-m", "Last night");
    await run();
    expect([files("night"), git("rev-parse", "night^")]).toEqual([["a", "b", "today"], git("rev-parse", "main")]);
  });
});
