// A check judges the change and nothing else, and only the queue moves the branch.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { Night, on } from "../support/night.js";
import { commit, git, read, write } from "../support/repository.js";
import { scratch } from "../support/world.js";

describe("in a monorepo", () => {
  const files = { state: "good\n", "services/api/state": "good\n" };
  const check = "grep -q good state";
  const inApi = (night, ...args) => night.cli.start(args, { cwd: join(night.repo, "services/api") }).done;
  const breaking = () => ({ author: [on("task", "echo bad > state"), on("", ":")] });

  test("the branch's check runs where it was typed, at every later attempt too", async () => {
    const night = new Night(files).agents(breaking());
    expect(await inApi(night, "run", "task", "--name", "it", "--merge", "--merge-check", check)).toMatchObject({
      code: 1,
    });
    expect(await night.json("merge", "it")).toMatchObject([{ state: "failed" }]);
    expect(await night.json("merge", "it", "--check", check)).toMatchObject([{ state: "merged" }]);
  });

  test("a check that is typed in a folder which no worktree has is refused at once", async () => {
    const night = new Night(files).agents(breaking());
    write(night.repo, { "build/out": "" });
    const args = ["run", "task", "--cwd", "..", "--merge", "--merge-check", check];
    const { code, stderr } = await night.cli.start(args, { cwd: join(night.repo, "build") }).done;
    expect([code, stderr]).toEqual([2, expect.stringContaining("would run in build")]);
  });

  test("a setting's check runs beside its file", async () => {
    const settings = { "services/api/.brood/config.json": JSON.stringify({ merge: { check } }) };
    const night = new Night({ ...files, ...settings }).agents(breaking());
    await inApi(night, "trust");
    await inApi(night, "run", "task", "--name", "it", "--worktree");
    expect(await night.json("merge", "it")).toMatchObject([{ state: "failed" }]);
  });
});

test("paths into the checkout lead to the worktree, but for what only the checkout has", async () => {
  const { repo, land } = await authorWorld({ ".gitignore": "tools\n", "src/state": "good\n" });
  const link = join(scratch(), "link");
  symlinkSync(repo, link);
  write(repo, { "tools/name": "tool\n" });
  const env = {
    LIST: `/usr:${repo}/src`,
    FLAG: `-I${repo}/src -v`,
    LINKED: `${link}/src`,
    TOOLS: `${repo}/tools`,
    OTHER: `${repo}-2/src`,
  };
  const check = 'echo "$LIST $FLAG $LINKED $TOOLS $OTHER" | sed "s,$PWD,HERE,g"; grep -q good src/state';
  const seen = `/usr:HERE/src -IHERE/src -v HERE/src ${repo}/tools ${repo}-2/src`;
  expect((await land([{ "src/state": "bad\n" }], { env, mergeCheck: check })).merge.output).toBe(seen);
  expect((await land([{ "src/state": "bad\n" }], { env, check })).error.message).toContain(seen);
});

test("each worktree has a PORT of its own with free ones after it, for its agent and its check", async () => {
  const night = new Night();
  const [ports, ofAgents] = [night.cli.path("ports"), night.cli.path("agents")];
  night.agents({ author: [on("Do", `echo $PORT >> ${ofAgents}; touch $BROOD_CHILD_ID`)] });
  write(night.cli.home, {
    "rows.csv": "id\n1\n2\n3\n4\n",
    "listen.cjs": `const { appendFileSync, readFileSync } = require("fs");
      for (const more of [0, 1, 2]) require("net").createServer().listen(Number(process.env.PORT) + more, "127.0.0.1");
      appendFileSync("${ports}", process.env.PORT + "\\n");
      setInterval(() => readFileSync("${ports}", "utf8").split("\\n").length > 4 && process.exit(), 20);`,
  });
  const check = `${process.execPath} ${night.cli.path("listen.cjs")}`;
  const reports = await night.json("map", night.cli.path("rows.csv"), "-p", "Do {id}", "--merge", "--check", check);
  expect(reports.map(({ outcome, flake }) => flake ?? outcome)).toEqual(Array(4).fill("landed"));
  const [checks, agents] = ["ports", "agents"].map((name) => read(night.cli.home, name).trim().split("\n").sort());
  expect([new Set(checks).size, agents]).toEqual([4, checks]);
});

describe("an agent that moves the branch to its own commit", () => {
  const mergeCheck = "! grep BAD a.txt";
  const moving =
    (move) =>
    ({ cwd }) =>
      commit(cwd, { "a.txt": "BAD\n" }) ?? move(cwd);

  test.each([
    ["by its ref", (_) => (cwd) => git(cwd, "update-ref", "refs/heads/main", "HEAD")],
    [
      "with a merge commit",
      (repo) => (cwd) => git(repo, "merge", "--no-ff", "--no-edit", git(cwd, "rev-parse", "HEAD")),
    ],
    ["in the user's checkout", (repo) => (cwd) => git(repo, "merge", "--ff-only", git(cwd, "rev-parse", "HEAD"))],
  ])("%s has that commit judged like any other", async (_, move) => {
    const { repo, land, commits } = await authorWorld();
    const report = await land([moving(move(repo))], { mergeCheck });
    expect(report).toMatchObject({ outcome: "failed", warnings: [expect.stringContaining("was put back")] });
    expect([commits(), git(repo, "status", "--porcelain"), read(report.worktree.path, "a.txt")]).toEqual([
      0,
      "",
      "BAD\n",
    ]);
  });

  test("by working on it, or before it fails, does not keep it there", async () => {
    const { repo, land } = await authorWorld();
    git(repo, "branch", "night");
    const onNight = ({ cwd }) => git(cwd, "switch", "night") || commit(cwd, { "a.txt": "good\n" });
    expect(await land([onNight], { mergeCheck, into: "night" })).toMatchObject({ outcome: "landed" });
    const failing = moving((cwd) => git(cwd, "branch", "--force", "night") || Promise.reject(new Error("It broke.")));
    expect(await land([failing], { mergeCheck, into: "night" })).toMatchObject({ state: "failed" });
    expect(git(repo, "log", "--format=%s", "night")).toBe("Task 1\nStart");
  });

  test("does not keep it there through a kill of the supervisor", async () => {
    const night = new Night();
    const move =
      "echo BAD > a.txt; git -c user.name=a -c user.email=a@localhost commit -qam Bad; git update-ref refs/heads/main HEAD";
    night.agents({ author: [on("cut off|not be merged", ":"), on("", `${move}; ${night.pause("work")}`)] });
    await night.run("run", "task", "--name", "it", "--merge", "--merge-check", "! grep BAD a.txt", "--background");
    await expect.poll(() => night.hasReached("work")).toBe(true);
    process.kill(await night.cli.daemonPid(), "SIGKILL");
    expect(await night.json("wait", "it")).toMatchObject([{ warnings: [expect.stringContaining("was put back")] }]);
    expect([night.git("log", "--format=%s"), (await night.run("diff", "it")).stdout]).toEqual([
      "Start",
      expect.stringContaining("+BAD"),
    ]);
  });

  test("has nobody's work built on that", async () => {
    const { repo, land, start, commits } = await authorWorld();
    let hasMoved = false;
    const waiting = ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve));
    const moves = moving((cwd) => git(cwd, "update-ref", "refs/heads/main", "HEAD"));
    const first = await start([
      (turn) => {
        moves(turn);
        hasMoved = true;
        return waiting(turn);
      },
    ]);
    await expect.poll(() => hasMoved).toBe(true);
    expect(await land([{ "d.txt": "" }], { mergeCheck })).toMatchObject({ outcome: "landed" });
    expect([commits(), git(repo, "show", "main:a.txt")]).toEqual([1, "a"]);
    await first.cancel();
  });

  test("is not a person who has merged its commits by hand", async () => {
    const { repo, start } = await authorWorld();
    const child = await start([({ cwd }) => commit(cwd, { "a.txt": "A\n" }, "Mine"), {}, { "c.txt": "" }], {
      check: "test -e c.txt",
    });
    git(repo, "merge", "--ff-only", (await child.wait()).worktree.branch);
    await child.send("More.");
    expect(await child.wait()).toMatchObject({ outcome: "landed" });
    expect(git(repo, "log", "--format=%s")).toBe("Task 1\nMine\nStart");
  });
});
