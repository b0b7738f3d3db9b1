import { describe, expect, test } from "vitest";
import { adding, planWorld } from "../support/plan-world.js";
import { commit, read, write } from "../support/repository.js";

const landed = (...keys) => Object.fromEntries(keys.map((key) => [key, "landed"]));

describe("on a branch that broodkit made", () => {
  test("a task goes with its dependents at one run of the check, is not redone, and can be put back", async () => {
    const tasks = adding("a", "b", "c", "d");
    tasks.d.after = "b";
    const { work, drop, merge, task, git, files, ticked, checks, turns, brood } = await planWorld(tasks);
    await work();
    const [before, runs] = [git("rev-parse", "brood-plan"), checks()];
    expect(await drop("b")).toEqual({ b: "dropped", d: "dropped" });
    expect([files(), ticked(), checks() - runs]).toEqual([["a", "c"], ["a", "c"], 1]);
    expect(git("log", "--patch", "brood-plan")).not.toMatch(/Work of [bd]/);
    expect(git("for-each-ref", "--points-at", before)).toContain("refs/brood-old/");
    expect(git("log", "--format=%H", "main..brood-plan").split("\n").sort()).toEqual(
      [...(await task("a")).commits, ...(await task("c")).commits].sort(),
    );
    expect((await task("d")).reason).toBe("It comes after b, which was dropped.");
    expect((await (await brood.get((await task("b")).child)).diff()).files).toMatchObject([{ path: "b" }]);

    expect(await work()).toMatchObject({ b: "dropped", d: "dropped" });
    await brood.job("plan").merge();
    await brood.job("plan").retry();
    expect([files(), turns.length]).toEqual([["a", "c"], 4]);

    expect(await merge("d")).toMatchObject([
      { state: "refused", reason: expect.stringContaining("which was dropped") },
    ]);
    expect(await merge("b")).toMatchObject([{ state: "merged" }]);
    expect([files(), ticked(), turns.length, (await task("b")).outcome]).toEqual([
      ["a", "b", "c"],
      ["a", "b", "c"],
      4,
      "landed",
    ]);
    expect(git("log", "-1", "--format=%s", "brood-plan")).toBe("Do b");
    expect(git("branch", "--list", "brood/*").trim()).toBe(`brood/${(await task("d")).child}`);
  });

  test("a question to a dropped task does not land it, and the last commit can be dropped while it is checked out", async () => {
    const { work, drop, task, git, files, brood } = await planWorld(adding("a", "b"));
    await work();
    git("switch", "brood-plan");
    await drop("b");
    expect([files(), git("status", "--short"), git("ls-files")]).toEqual([["a"], "", "a\nplan.md"]);
    const child = await brood.get((await task("b")).child);
    await child.send("Why?");
    expect([(await child.wait()).outcome, files()]).toEqual(["dropped", ["a"]]);
    expect(await child.merge()).toMatchObject({ state: "merged", files: ["b", "plan.md"] });
  });

  test.each([
    ["conflicts", { edits: { list: "a\nb\n" }, mend: { list: "b\n" } }],
    ["fails the check", { edits: { needs: "" }, mend: { needs: null, list: "b\n" } }],
  ])("a later task that %s without it is mended by its author, before the task that comes after that", async (_, b) => {
    const tasks = { a: { edits: { list: "a\n" } }, b, c: { edits: { c: "" }, after: "b" } };
    const { work, drop, git, subjects, turns } = await planWorld(
      tasks,
      { list: "" },
      "test ! -e needs || grep -q a list",
    );
    await work({ only: ["a"] });
    await work();
    expect(await drop("a")).toEqual({ a: "dropped", ...landed("b", "c") });
    expect([git("show", "brood-plan:list"), subjects(), turns]).toEqual(["b", ["Do b", "Do c"], ["a", "b", "c", "b"]]);
    expect([git("worktree", "list").split("\n").length, git("branch", "--list", "brood/*").split("\n").length]).toEqual(
      [1, 1],
    );
  });

  test("a person's commits are kept with their author, and one that needs the task stops the drop", async () => {
    const { work, drop, task, git, repo, subjects } = await planWorld(adding("a", "b"));
    await work();
    git("switch", "brood-plan");
    write(repo, { b: "Better\n" });
    git("commit", "-am", "Improve b", "--author", "Other <other@localhost>", "--date", "2020-02-02T02:02:02+0100");
    git("switch", "main");
    const before = git("for-each-ref");
    await expect(drop("b")).rejects.toThrow(/Improve b\) conflicts in b.*Nothing has changed/);
    expect([git("for-each-ref"), (await task("b")).outcome]).toEqual([before, "landed"]);
    await drop("a");
    expect([subjects(), git("log", "-1", "--format=%an %aI", "brood-plan")]).toEqual([
      ["Do b", "Improve b"],
      "Other 2020-02-02T02:02:02+01:00",
    ]);
  });

  test("work that main has by a squash is reverted, stays out after a rebase, and comes back in its order", async () => {
    const tasks = adding("a", "b", "c");
    tasks.c.after = "b";
    const { work, drop, merge, rebase, repo, git, files, subjects } = await planWorld(tasks);
    await work();
    git("merge", "--squash", "brood-plan");
    git("commit", "-m", "Last night");
    await drop("b");
    commit(repo, { today: "" });
    expect([await rebase(), files()]).toEqual([{ a: "landed", b: "dropped", c: "dropped" }, ["a", "today"]]);
    await merge("c", "b");
    expect(subjects()).toEqual(['Revert "Do c"', 'Revert "Do b"', "Do b", "Do c"]);
  });

  test("a follow-up's work that never landed is kept on a branch", async () => {
    const { work, drop, task, git, files, brood } = await planWorld(
      { a: { edits: { a: "" }, mend: { bad: "" } } },
      {},
      "test ! -e bad",
    );
    await work();
    const child = await brood.get((await task("a")).child);
    await child.send("More.");
    await child.wait();
    expect(await drop("a")).toEqual({ a: "dropped" });
    const kept = git("for-each-ref", "--format=%(refname)", "refs/heads/brood/").split("\n");
    expect([files(), ...kept.map((branch) => files(branch))]).toEqual([[], ["a"], ["a", "bad"]]);
  });

  test("a commit that a person makes during the check is kept", async () => {
    const meanwhile =
      'git update-ref refs/heads/brood-plan $(git -c user.name=P -c user.email=p@localhost commit-tree -m Meanwhile -p brood-plan "brood-plan^{tree}")';
    const condition = `test -e a || test ! -e b || git log brood-plan | grep -q Meanwhile || ${meanwhile}`;
    const { work, drop, subjects } = await planWorld(adding("a", "b"), {}, condition);
    await work();
    await drop("a");
    expect(subjects()).toEqual(["Do b", "Meanwhile"]);
  });

  test("a task that never landed is only marked, and a new one that comes after it is blocked", async () => {
    const tasks = { ...adding("bad"), next: { edits: { next: "" }, after: "bad" }, ...adding("c") };
    const { work, drop, task, turns } = await planWorld(tasks, {}, "test ! -e bad");
    await work();
    const count = turns.length;
    expect(await drop("bad")).toEqual({ bad: "dropped" });
    expect([await work(), turns.length]).toEqual([{ bad: "dropped", next: "blocked", c: "landed" }, count]);
    expect((await task("next")).next).toBe(`brood merge ${(await task("bad")).child}`);
  });
});

describe("on a person's own branch", () => {
  test("it adds reverts, keeps what is uncommitted, and the task can be put back", async () => {
    const tasks = { ...adding("a", "b"), c: { edits: { a: "More\n" }, after: "a" } };
    const { work, drop, merge, git, repo, files, ticked } = await planWorld(tasks);
    await work({ into: "main" });
    const before = git("rev-parse", "main");
    write(repo, { b: "Edited\n" });
    await drop("a");
    expect([git("log", "--format=%s", `${before}..main`), files("main"), ticked("main")]).toEqual([
      'Revert "Do a"\nRevert "Do c"',
      ["b"],
      ["b"],
    ]);
    expect([git("rev-parse", "main~2"), read(repo, "b")]).toEqual([before, "Edited\n"]);
    await expect(drop("b")).rejects.toThrow("uncommitted work in b");
    expect(await work({ into: "main" })).toMatchObject({ a: "dropped", b: "landed" });
    await merge("a");
    expect(files("main")).toEqual(["a", "b"]);
  });

  test("a revert that conflicts or fails the check changes nothing", async () => {
    const { work, drop, git, repo } = await planWorld(adding("a", "b"), {}, "test ! -e needs-b || test -e b");
    await work({ into: "main" });
    commit(repo, { a: "Mine\n", "needs-b": "" });
    const before = git("for-each-ref");
    await expect(drop("a")).rejects.toThrow("cannot be reverted");
    await expect(drop("b")).rejects.toThrow(/Without \w+ \(Do b\).*main is as it was/);
    expect(git("for-each-ref")).toBe(before);
  });

  test("one that has the name of a branch which broodkit once made is never rewritten", async () => {
    const { work, drop, rebase, git, subjects } = await planWorld(adding("a", "b"));
    await work();
    const tip = git("rev-parse", "brood-plan");
    git("branch", "-D", "brood-plan");
    git("branch", "brood-plan", tip);
    await expect(rebase()).rejects.toThrow("your own branch");
    await drop("a");
    expect(subjects()).toEqual(["Do a", "Do b", 'Revert "Do a"']);
  });
});
