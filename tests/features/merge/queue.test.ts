import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { commit, git, read, repository, traces, write } from "../../support/repository.js";
import { scratch, world } from "../../support/world.js";

/** Its agent writes the files that its prompt gives as JSON. Asked to mend, it calls `mend`. */
async function queueWorld({ mend = (_turn) => undefined, ...settings } = {}) {
  const writer = defineAgent(async (turn) => {
    if (turn.text.startsWith("{")) write(turn.cwd, JSON.parse(turn.text));
    else await mend(turn);
    return "Wrote it.";
  });
  const [repo, log] = [repository(), join(scratch(), "log")];
  const stage = await world({ agents: { writer }, ...settings });
  const spawn = (files, options = {}) =>
    stage.brood.spawn({ agent: "writer", prompt: JSON.stringify(files), cwd: repo, worktree: true, ...options });
  const children = async (...all) => {
    const started = [];
    for (const files of all) started.push(await spawn(files));
    return (await Promise.all(started.map((child) => child.wait()))).map(({ child }) => child);
  };
  const check = `echo >> ${log}; ! grep -r BAD --include=*.txt . && ! test -e x.txt -a -e y.txt`;
  const runs = () => (existsSync(log) ? readFileSync(log, "utf8").length : 0);
  return { ...stage, repo, spawn, children, check, runs };
}

const states = (merges) => merges.map(({ state }) => state);

describe("the merge queue", () => {
  const forty = Array.from({ length: 40 }, (_, at) => ({ [`${at}.txt`]: "fine" }));

  test("lands 40 children with one run of the check", async () => {
    const { brood, repo, children, check, runs } = await queueWorld();
    const merges = await brood.merge(await children(...forty), { check });
    expect(merges).toMatchObject(forty.map((files) => ({ state: "merged", files: Object.keys(files) })));
    expect([runs(), git(repo, "rev-list", "--count", "main"), traces(repo)]).toEqual([1, "41", []]);
  }, 90_000);

  test("with one bad child among 40, lands the other 39 with few runs of the check", async () => {
    const { brood, children, check, runs, home } = await queueWorld();
    const merges = await brood.merge(await children(...forty.with(0, { "0.txt": "BAD" })), { check });
    expect(states(merges)).toEqual(["failed", ...Array(39).fill("merged")]);
    expect(merges[0].output).toBe("./0.txt:BAD");
    expect(runs()).toBeLessThanOrEqual(14);
    expect(readdirSync(join(home, "worktrees"))).toEqual([".gitignore", merges[0].child]);
  }, 90_000);

  test("of two that fail only together lands the earlier, and judges a conflict only against what has landed", async () => {
    const { brood, children, check } = await queueWorld();
    const ids = await children(
      { "a.txt": "BAD" },
      { "a.txt": "good" },
      { "x.txt": "" },
      { "y.txt": "" },
      { "a.txt": "late" },
    );
    expect(states(await brood.merge(ids, { check }))).toEqual(["failed", "merged", "merged", "failed", "conflict"]);
  });

  test("blames no child for a branch that is red by itself", async () => {
    const { brood, repo, children, check } = await queueWorld();
    const ids = await children({ "c.txt": "" }, { "d.txt": "" });
    commit(repo, { "b.txt": "BAD" });
    const refused = { state: "refused", reason: expect.stringContaining("main fails the check by itself") };
    expect(await brood.merge(ids, { check, resolve: true })).toMatchObject([refused, refused]);
  });

  test("builds and checks again when the user commits meanwhile", async () => {
    const { brood, repo, children, check, runs } = await queueWorld();
    const [id] = await children({ "x.txt": "" });
    const user = `git -C ${repo} -c user.name=a -c user.email=a@localhost`;
    const meanwhile = `test -e ${repo}/y.txt || { touch ${repo}/y.txt; ${user} add y.txt; ${user} commit -qm y; }`;
    expect(await brood.merge([id], { check: `${meanwhile}; ${check}` })).toMatchObject([{ state: "failed" }]);
    expect([runs(), git(repo, "log", "--format=%s")]).toEqual([3, "y\nStart"]);
  });

  test("changes nothing in a dry run, and makes the branch that it is to land on", async () => {
    const { brood, repo, children, check } = await queueWorld();
    const ids = await children({ "c.txt": "c" }, { "d.txt": "BAD" });
    const before = traces(repo);
    const tried = await brood.merge(ids, { check, into: "night", dryRun: true });
    expect(tried).toMatchObject(["merged", "failed"].map((state) => ({ state, dryRun: true, branch: "night" })));
    expect(traces(repo)).toEqual(before);
    expect(states(await brood.merge(ids, { check, into: "night", message: "Add c" }))).toEqual(["merged", "failed"]);
    expect(git(repo, "log", "-1", "--format=%B", "night")).toBe(
      `Add c\n\nWrote it.\n\nBrood-Child: ${ids[0]} (writer)`,
    );
    expect([git(repo, "rev-list", "--count", "main"), existsSync(join(repo, "c.txt"))]).toEqual(["1", false]);
  });

  test("has a child resolve its conflict in a worktree that is brought up to the branch", async () => {
    const seen = [];
    const mend = (turn) => {
      seen.push([turn.text, read(turn.cwd, "a.txt"), read(turn.cwd, "c.txt")]);
      if (seen.length === 2) write(turn.cwd, { "a.txt": "one two\n" });
    };
    const { brood, repo, children, check } = await queueWorld({ mend });
    const ids = await children({ "a.txt": "one\n", "c.txt": "c" }, { "a.txt": "two\n" });
    expect(states(await brood.merge(ids, { check, resolve: true }))).toEqual(["merged", "merged"]);
    expect(seen).toEqual([
      [expect.stringContaining("These files conflict: a.txt"), expect.stringMatching(/^<{7}.*\none\n={7}\ntwo\n/), "c"],
      [expect.stringContaining("conflict markers in a.txt"), seen[0][1], "c"],
    ]);
    expect([read(repo, "a.txt"), traces(repo), await brood.inbox()]).toEqual(["one two\n", [], []]);
  });
});

describe("a run with `merge`", () => {
  test("lands before its report, so that the next child starts from that", async () => {
    const { repo, spawn, check } = await queueWorld({ limits: { concurrency: 1 } });
    const options = { merge: true, mergeCheck: check, into: "night" };
    const started = [await spawn({ "a.txt": "one" }, options), await spawn({ "a.txt": "two" }, options)];
    for (const child of started) {
      const report = await child.wait();
      expect(report).toMatchObject({ state: "completed", merge: { state: "merged", branch: "night" } });
      expect(report.worktree).toBeUndefined();
    }
    expect([git(repo, "show", "night:a.txt"), traces(repo)]).toEqual(["two", ["refs/heads/night"]]);
  });

  test("is asked to mend twice at most, and then keeps its work", async () => {
    const prompts = [];
    const { spawn, check } = await queueWorld({ mend: (turn) => prompts.push(turn.text) });
    const report = await (await spawn({ "c.txt": "BAD" }, { merge: true, mergeCheck: check })).wait();
    expect(report).toMatchObject({ state: "completed", run: 1, merge: { state: "failed", output: "./c.txt:BAD" } });
    expect(prompts).toEqual(Array(2).fill(expect.stringContaining("./c.txt:BAD")));
    expect(read(report.worktree.path, "c.txt")).toBe("BAD");
  });

  test("that is cancelled during the check lands nothing, and the check ends", async () => {
    const { repo, spawn, runs, check } = await queueWorld();
    const child = await spawn({ "c.txt": "c" }, { merge: true, mergeCheck: `${check}; sleep 600` });
    await expect.poll(runs).toBe(1);
    expect((await child.show()).waiting).toEqual({ on: "merge" });
    await child.cancel();
    expect(await child.wait()).toMatchObject({ state: "cancelled", merge: { state: "refused" }, worktree: {} });
    await expect.poll(() => traces(repo)).toHaveLength(2);
    expect(git(repo, "rev-list", "--count", "main")).toBe("1");
  });
});
