import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { isRunning } from "../support/processes.js";
import { commit, git, read, repository, traces, write } from "../support/repository.js";
import { scratch, world } from "../support/world.js";

/** Its agent writes the files that its prompt gives as JSON. Asked to mend, it calls `mend`. */
async function queueWorld({ mend = (_turn) => undefined, files = undefined, ...settings } = {}) {
  const writer = defineAgent(async (turn) => {
    if (turn.text.startsWith("{")) edit(turn.cwd, JSON.parse(turn.text.split("\n")[0]));
    else await mend(turn);
    return "Wrote it.";
  });
  const [repo, log] = [repository(files), join(scratch(), "log")];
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
  /** The same check, which does not end until `letGo`. */
  const held = `${check}; ok=$?; until test -e ${log}.go; do sleep 0.02; done; exit $ok`;
  return { ...stage, repo, spawn, children, check, runs, held, letGo: () => writeFileSync(`${log}.go`, "") };
}

/** Null deletes a file. */
function edit(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    if (content === null) rmSync(join(folder, name));
    else write(folder, { [name]: content });
  }
}

const states = (merges) => merges.map(({ state }) => state);

describe("the merge queue", () => {
  const forty = Array.from({ length: 40 }, (_, at) => ({ [`${at}.txt`]: "fine" }));

  test("lands 40 children with one run of the check", async () => {
    const { brood, repo, children, check, runs } = await queueWorld();
    const merges = await brood.merge(await children(...forty), { check });
    expect(merges).toMatchObject(forty.map((files) => ({ state: "merged", files: Object.keys(files) })));
    expect([runs(), git(repo, "rev-list", "--count", "main"), traces(repo)]).toEqual([1, "41", []]);
  });

  test("with one bad child among 40, lands the other 39 with few runs of the check", async () => {
    const { brood, children, check, runs, home } = await queueWorld();
    const merges = await brood.merge(await children(...forty.with(0, { "0.txt": "BAD" })), { check });
    expect(states(merges)).toEqual(["failed", ...Array(39).fill("merged")]);
    expect(merges[0].output).toBe("./0.txt:BAD");
    expect(runs()).toBeLessThanOrEqual(14);
    expect(readdirSync(join(home, "worktrees"))).toEqual([".gitignore", merges[0].child]);
  });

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
    // Once before the user's commit, once on that alone, and five times for a failure to count.
    expect([runs(), git(repo, "log", "--format=%s")]).toEqual([7, "y\nStart"]);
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
      `Add c\n\nWrote it.\n\nThe task was:\n\n> {"c.txt":"c"}\n\nBrood-Child: ${ids[0]} (writer)`,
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

describe("a child in the queue", () => {
  test("lands once for two callers, and not for one who asks for another check", async () => {
    const { brood, repo, children, runs, held, letGo } = await queueWorld();
    const ids = await children({ "c.txt": "c" });
    const callers = [brood.merge(ids, { check: held }), brood.merge(ids, { check: held })];
    await expect.poll(runs).toBe(1);
    expect(await brood.merge(ids, { check: "false" })).toMatchObject([{ reason: expect.stringContaining("already") }]);
    letGo();
    expect(states((await Promise.all(callers)).flat())).toEqual(["merged", "merged"]);
    expect([runs(), git(repo, "rev-list", "--count", "main")]).toEqual([1, "2"]);
  });

  test("leaves it if it is pruned, sent a follow-up or in the way, and the rest of its batch lands", async () => {
    const { brood, repo, children, runs, held, letGo } = await queueWorld();
    const ids = await children({ "c.txt": "" }, { "d.txt": "" }, { "e.txt": "" }, { "f.txt": "" });
    const merging = brood.merge(ids, { check: held });
    await expect.poll(runs).toBe(1);
    expect(await brood.prune({ discard: [ids[0]] })).toContainEqual({ child: ids[0], children: 1, state: "removed" });
    const second = await brood.get(ids[1]);
    await second.send(JSON.stringify({ "d.txt": "more" }));
    await second.wait();
    write(repo, { "e.txt": "mine" });
    letGo();
    expect(await merging).toMatchObject([
      { state: "refused", reason: expect.stringContaining("pruned") },
      { state: "refused", reason: expect.stringContaining("went back to work") },
      { state: "conflict", with: "uncommitted", files: ["e.txt"] },
      { state: "merged" },
    ]);
    expect([git(repo, "ls-files"), read(repo, "e.txt")]).toEqual(["a.txt\nb.txt\nf.txt", "mine"]);
  });

  test("is told when the supervisor stops, and keeps its work", async () => {
    const { brood, repo, home, children, runs, held } = await queueWorld();
    const [id] = await children({ "c.txt": "c" });
    const merging = Promise.allSettled([brood.merge([id], { check: held })]);
    await expect.poll(runs).toBe(1);
    await brood.close();
    await merging;
    expect([readdirSync(join(home, "worktrees")), git(repo, "rev-list", "--count", "main")]).toEqual([
      [".gitignore", id],
      "1",
    ]);
  });

  test("keeps its side of a binary or deleted file when it is asked to mend, with its own commits and check", async () => {
    const seen = [];
    const mend = ({ cwd }) =>
      seen.push([read(cwd, "a.bin"), existsSync(join(cwd, "b.txt")), git(cwd, "show", "HEAD:a.bin")]);
    const { brood, repo, spawn, check, runs } = await queueWorld({ mend, files: { "a.bin": "\0", "b.txt": "b" } });
    const child = await spawn({ "a.bin": "\0child", "b.txt": null }, { check });
    commit((await child.wait()).worktree.path, {}, "Its own");
    commit(repo, { "a.bin": "\0user", "b.txt": "user", "c.txt": "user" });
    expect(states(await brood.merge([child.id], { resolve: true }))).toEqual(["merged"]);
    expect([seen, runs()]).toEqual([[["\0child", false, "\0user"]], 2]);
    expect([git(repo, "ls-files"), traces(repo)]).toEqual(["a.bin\nc.txt", []]);
    expect(git(repo, "log", "-1", "--format=%b")).toContain("* Its own\n");
  });
});

describe("the queue's check", () => {
  test("has the included files and the setup", async () => {
    const files = { ".gitignore": ".env\nbuilt\n", ".worktreeinclude": ".env\n" };
    const { brood, repo, children } = await queueWorld({ files, worktree: { setup: "cp .env built" } });
    write(repo, { ".env": "here" });
    const ids = await children({ "c.txt": "c" });
    expect(await brood.merge(ids, { check: "cat built; ! test -e c.txt" })).toMatchObject([
      { state: "failed", output: "here" },
    ]);
  });

  test("is ended if it keeps talking and never ends", async () => {
    const { brood, clock, children } = await queueWorld({ stallTimeout: "1m" });
    const said = join(scratch(), "said");
    const lines = () => (existsSync(said) ? readFileSync(said, "utf8").length : 0);
    const check = `while test -e c.txt; do echo busy; echo >> ${said}; sleep 0.01; done`;
    const merging = brood.merge(await children({ "c.txt": "c" }), { check });
    let isOver = false;
    void merging.finally(() => {
      isOver = true;
    });
    while (!isOver) {
      const before = lines();
      await expect.poll(() => isOver || lines() > before + 1, { interval: 10 }).toBe(true);
      clock.advance(20_000);
    }
    expect(await merging).toMatchObject([{ state: "failed", reason: expect.stringContaining("did not end within") }]);
  });

  test("is ended with its processes if it hangs", async () => {
    const { brood, clock, repo, children, check, runs } = await queueWorld({ stallTimeout: "1m" });
    const pid = join(scratch(), "pid");
    const hang = `(set -m; sleep 600 & echo $! > ${pid}); ${check}; sleep 600`;
    const merging = brood.merge(await children({ "c.txt": "c" }), { check: `! test -e c.txt || { ${hang}; }` });
    for (const run of [1, 2]) {
      await expect.poll(runs).toBe(run);
      clock.advance(60_000);
    }
    expect(await merging).toMatchObject([{ state: "failed", reason: "the check was silent for 60 s" }]);
    expect([isRunning(Number(readFileSync(pid, "utf8"))), traces(repo).length]).toEqual([false, 2]);
  });
});

describe("a run with `merge`", () => {
  test("lands what a follow-up changes, even if that undoes what it has landed", async () => {
    const { repo, spawn, runs, held, letGo } = await queueWorld();
    const child = await spawn({ "a.txt": "one", "c.txt": "c" }, { merge: true, mergeCheck: held });
    await expect.poll(runs).toBe(1);
    await child.send(JSON.stringify({ "a.txt": "two", "c.txt": null }));
    letGo();
    expect(await child.wait()).toMatchObject({ run: 1, merge: { state: "merged", files: ["a.txt", "c.txt"] } });
    expect([read(repo, "a.txt"), git(repo, "ls-files"), traces(repo)]).toEqual(["two", "a.txt\nb.txt", []]);
  });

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
