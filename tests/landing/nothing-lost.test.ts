// Work is not lost, and what is no work does not land.

import { chmodSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Link } from "../../src/supervisor/daemon/link.js";
import { Night, on, sh, verdict } from "../support/night.js";
import { commit, git, read, write } from "../support/repository.js";

const MEND = "could not be merged";

test("work lands on the branch that it began on, though the user has switched", async () => {
  const night = new Night().agents({ author: [on("", "touch new.txt")] });
  await night.run("run", "task", "--name", "it", "--worktree");
  night.git("switch", "-c", "other");
  expect(await night.json("merge", "it")).toMatchObject([{ state: "merged", branch: "main" }]);
  expect([night.files("main"), night.files("other")].map((files) => files.includes("new.txt"))).toEqual([true, false]);
});

describe("files that git ignores", () => {
  const WRITE = `echo new > a.txt; mkdir -p out node_modules/x target; echo 1,2 > out/results.csv; touch node_modules/x/i.js
    echo Signature > target/CACHEDIR.TAG`;

  test.each([[["--merge"]], [["--worktree"]]])(
    "outlast the merge until the child is pruned, with %s",
    async (flags) => {
      const night = new Night({ "a.txt": "a\n", ".gitignore": "out\nnode_modules\ntarget\n" }).agents({
        author: [on("", WRITE)],
      });
      const [report] = await night.json("run", "task", "--name", "it", ...flags);
      const [{ warnings }] = report.merge ? [report] : await night.json("merge", "it");
      const [, folder] = /out\/\. They are in (.*) until it is pruned/.exec(warnings.join(" "));
      expect([readdirSync(folder), read(folder, "out/results.csv")]).toEqual([["out"], "1,2\n"]);
      expect(night.git("worktree", "list").split("\n")).toHaveLength(1);
      await night.run("prune", "--older-than", "0");
      expect(existsSync(dirname(folder))).toBe(false);
    },
  );

  test.each([
    ["rewrites .gitignore", "echo '*.log' > .gitignore", [".gitignore", "a.txt"]],
    ["commits them by force", "git add -f . && git -c user.name=A -c user.email=a@localhost commit -qm All", ["a.txt"]],
    [
      "edits the copy, and removes .gitignore",
      "echo MORE=1 | tee -a .env >> conf/key; rm .gitignore",
      [".gitignore", "a.txt"],
    ],
    [
      "installs more, and writes beside what the setup built",
      "rm .gitignore; mkdir -p app/node_modules/y; touch app/node_modules/.package-lock.json app/node_modules/y/i.js; sleep 0.05; touch built/own",
      [".gitignore", "a.txt", "built/own"],
    ],
  ])("that were copied in or installed reach neither reviewer nor branch if the child %s", async (_, script, files) => {
    const night = new Night({
      "a.txt": "a\n",
      ".gitignore": ".env\nconf\nnode_modules\nbuilt\n",
      ".worktreeinclude": ".env\nconf/key\n",
    });
    write(night.repo, { ".env": "TOKEN=hunter2\n", "conf/key": "hunter2\n" });
    const seen = night.cli.path("seen");
    night.agents({
      author: [on("", `echo new > a.txt; ${script}`)],
      critic: [{ steps: [sh(`cat .env conf/key > ${seen}; true`), verdict(true)] }],
    });
    night.settings({ worktree: { setup: "mkdir -p node_modules/x built && touch node_modules/x/i.js built/lib.js" } });
    const [report] = await night.json("run", "task", "--merge", "--into", "night", "--review", "critic");
    expect(report.merge).toMatchObject({ state: "merged", files });
    expect(night.prompts("critic").join() + read(night.cli.folder, "seen")).not.toContain("hunter2");
  });

  test("are kept if the child edits a copy and stops ignoring it, and so is an unknown cache", async () => {
    const night = new Night({ ".gitignore": "local.json\n.cache\n", ".worktreeinclude": "local.json\n" });
    write(night.repo, { "local.json": "old\n" });
    const script = "echo .cache > .gitignore; echo rewritten > local.json; mkdir .cache; echo 1 > .cache/scores";
    const [{ merge, warnings }] = await night.agents({ author: [on("", script)] }).json("run", "task", "--merge");
    const [, folder] = /They are in (.*) until/.exec(warnings.join(" "));
    expect(merge.files).toEqual([".gitignore"]);
    expect([read(folder, "local.json"), read(folder, ".cache/scores")]).toEqual(["rewritten\n", "1\n"]);
  });

  test("give no credential to the commit's message, nor does the agent's own key", async () => {
    const night = new Night({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
    write(night.repo, { ".env": 'export DB_PASSWORD="correct horse"\nDB_NAME=inventory\n' });
    night.agents({ author: [on("", "touch new", "I opened inventory with correct horse and plainwords.")] });
    const { agents } = JSON.parse(read(night.cli.folder, "config.json"));
    night.settings({ agents: { author: { ...agents.author, env: { ...agents.author.env, MY_KEY: "plainwords" } } } });
    await night.run("run", "task", "--merge");
    expect(night.git("log", "-1", "--format=%b")).toContain("I opened inventory with [redacted] and [redacted].");
  });

  test("of the user's own checkout reach no reviewer if the child rewrites .gitignore", async () => {
    const night = new Night({ "a.txt": "a\n", ".gitignore": ".env\n" });
    write(night.repo, { ".env": "TOKEN=hunter2\n" });
    night.agents({ author: [on("", "echo '*.log' > .gitignore")], critic: [{ steps: [verdict(true)] }] });
    expect(await night.json("run", "task", "--review", "critic")).toMatchObject([{ state: "completed" }]);
    expect(night.prompts("critic").join()).toMatch(/^\+\*\.log$/m);
    expect(night.prompts("critic").join()).not.toContain("hunter2");
  });
});

test("what a child writes by hand lands, also if it looks installed or lies in a virtual environment", async () => {
  const own = ["fx/CACHEDIR.TAG", "fx/main.py", "fx/pyvenv.cfg", "tools/own.py"];
  const venv = "tools/pyvenv.cfg tools/bin/Activate.ps1 tools/lib/x.py target/.rustc_info.json target/app";
  const script = `mkdir -p fx tools/bin tools/lib target; touch ${own.join(" ")} ${venv}`;
  const [report] = await new Night().agents({ author: [on("", script)] }).json("run", "task", "--merge");
  expect(report.merge).toMatchObject({ state: "merged", files: own });
});

describe("a mend", () => {
  test("leaves the user's commit of a file that the setup wrote too", async () => {
    const night = new Night().agents({ author: [on(MEND, "echo both > a.txt"), on("", "echo theirs > a.txt")] });
    night.settings({ worktree: { setup: "echo locked > app.lock" } });
    await night.run("run", "task", "--name", "it", "--worktree");
    commit(night.repo, { "app.lock": "locked\n", "a.txt": "mine\n" });
    expect(await night.json("merge", "it", "--resolve")).toMatchObject([{ state: "merged", files: ["a.txt"] }]);
    expect(read(night.repo, "app.lock")).toBe("locked\n");
  });

  test.each([
    ["both sides changed a binary", "printf 'child\\0' > x.bin", (repo) => write(repo, { "x.bin": "user\0" })],
    ["the child deleted what the user changed", "rm x.bin", (repo) => write(repo, { "x.bin": "user\0" })],
    ["the user deleted what the child changed", "printf 'child\\0' > x.bin", (repo) => rmSync(join(repo, "x.bin"))],
  ])("that crashed leaves a conflict where %s, until the author has dealt with it", async (_, script, edit) => {
    const night = new Night({ "a.txt": "a\n", "x.bin": "base\0" });
    night.agents({ author: [{ when: MEND, steps: [{ exit: 1 }] }, on("", script)] });
    await night.run("run", "task", "--name", "it", "--worktree");
    edit(night.repo);
    commit(night.repo, {});
    const tip = night.git("rev-parse", "main");
    await night.run("merge", "it", "--resolve");
    for (const flags of [["--dry-run"], []])
      expect(await night.json("merge", "it", ...flags)).toMatchObject([{ state: "conflict", files: ["x.bin"] }]);
    expect(night.git("rev-parse", "main")).toBe(tip);

    night.agents({ author: [on("These files conflict: x.bin", "true", "Mine is right.")] });
    expect(await night.json("merge", "it", "--resolve")).toMatchObject([{ state: "merged", files: ["x.bin"] }]);
  });

  test("merges as git would, by .gitattributes", async () => {
    const night = new Night({
      "a.txt": "a\n",
      "CHANGELOG.md": "Changes\n",
      ".gitattributes": "CHANGELOG.md merge=union\n",
    });
    night.agents({ author: [on(MEND, "echo both > a.txt"), on("", "echo theirs | tee a.txt >> CHANGELOG.md")] });
    await night.run("run", "task", "--name", "it", "--worktree");
    commit(night.repo, { "a.txt": "mine\n", "CHANGELOG.md": "Changes\nmine\n" });
    expect(await night.json("merge", "it", "--resolve")).toMatchObject([{ state: "merged" }]);
    expect(night.prompts("author").at(-1)).toContain("These files conflict: a.txt. ");
    expect(read(night.repo, "CHANGELOG.md")).toBe("Changes\nmine\ntheirs\n");
  });
});

test("work lands after the checkout that it came from was removed", async () => {
  const night = new Night().agents({ author: [on("", "touch new.txt")] });
  const side = night.cli.path("side");
  night.git("worktree", "add", "-b", "side", side);
  await night.run("run", "task", "--name", "it", "--worktree", "--cwd", side);
  night.git("worktree", "remove", side);
  expect(await night.json("merge", "it", "--into", "main", "--check", "test -e new.txt")).toMatchObject([
    { state: "merged" },
  ]);
  expect(existsSync(join(night.repo, "new.txt"))).toBe(true);
});

test("a hook that is set in git's config runs for none of broodkit's own commands", async () => {
  const night = new Night().agents({ author: [on("", "touch new.txt")] });
  night.git("config", "hook.count.command", `echo ran >> ${night.cli.path("hook.log")}; true`);
  for (const event of ["reference-transaction", "post-index-change", "post-checkout"])
    night.git("config", "--add", "hook.count.event", event);
  expect(await night.json("run", "task", "--merge", "--merge-check", "true")).toMatchObject([{ outcome: "landed" }]);
  expect(existsSync(night.cli.path("hook.log"))).toBe(false);
});

describe("a job", () => {
  test.each([[["--job", "night"]], [[]]])("goes with its repository when that is moved, with %s", async (flags) => {
    const night = new Night({ "rows.txt": "one\ntwo\nthree\n" });
    const turns = [on("Do one", "echo x >> one"), on("Do two", "echo x >> two")];
    night.agents({ author: [...turns, { steps: [sh("echo x > three"), { exit: 1 }] }] });
    const map = ["map", "rows.txt", "-p", "Do {}", "--merge", "--into", "night", ...flags];
    expect(await night.run(...map)).toMatchObject({ code: 1 });

    const moved = night.cli.path("moved");
    renameSync(night.repo, moved);
    night.agents({ author: [...turns, on("", "true")] });
    expect(await night.cli.start(map, { cwd: moved }).done).toMatchObject({ code: 0 });
    expect(git(moved, "show", "night:one", "night:two", "night:three")).toBe("x\nx\nx");
    expect(await night.cli.json("jobs")).toMatchObject([{ project: moved, merged: 3 }]);
  });

  test("is merged again after its repository has been moved", async () => {
    const night = new Night({ "rows.txt": "one\n" }).agents({ author: [on("", "touch one")] });
    await night.run("map", "rows.txt", "-p", "Do {}", "--merge", "--job", "j");
    const moved = night.cli.path("moved");
    renameSync(night.repo, moved);
    expect(await night.cli.start(["merge", "--job", "j"], { cwd: moved }).done).toMatchObject({ code: 0 });
  });

  test("has a child for each folder in which one prompt is given with no key", async () => {
    const night = new Night({ "api/a.txt": "a\n", "web/a.txt": "a\n" }).agents({ author: [on("", "true")] });
    const childIn = async (folder) => (await night.json("run", "Lint", "--job", "j", "--cwd", folder))[0].child;
    const [api, web] = [await childIn("api"), await childIn("web")];
    expect(api).not.toBe(web);
    expect([await childIn("web"), await childIn("api")]).toEqual([web, api]);
  });
});

describe("a coordinator whose work is to land", () => {
  const spawn = (name) => ({
    call: "spawn_agent",
    args: { subagent_type: "worker", name, prompt: name, isolation: "worktree" },
  });
  const worker = [on("alpha", "touch alpha"), on("beta", "touch beta")];
  const start = { steps: [spawn("alpha"), spawn("beta"), { say: "Both are done." }] };

  test("is sent back for its workers' work, and lands what it merges", async () => {
    const merging = {
      when: "Call merge_agents",
      steps: [{ call: "merge_agents", args: { ids: ["alpha"], leave: ["beta"] } }, { say: "Merged." }],
    };
    const night = new Night().agents({ lead: [merging, start], worker });
    const { code } = await night.run("run", "Lead", "--coordinator", "--merge", "--into", "night");
    expect([code, night.files("night")]).toEqual([0, ["a.txt", "alpha", "b.txt"]]);
    expect((await night.run("diff", "beta", "--stat")).stdout).toContain("beta");
  });

  test("fails if it passes over the work of a worker that failed", async () => {
    const crashing = [{ steps: [sh("touch half"), { exit: 1 }] }];
    const night = new Night().agents({ lead: [on("Call merge_agents", "true"), start], worker: crashing });
    const { code, stderr } = await night.run("run", "Lead", "--coordinator", "--merge");
    expect([code, stderr]).toEqual([1, expect.stringContaining("has not been merged")]);
  });

  test("fails if it leaves that work stranded, and so does a merge of it", async () => {
    const night = new Night().agents({ lead: [on("Call merge_agents", "true"), start], worker });
    const { code, stderr } = await night.run(
      "run",
      "Lead",
      "--name",
      "lead",
      "--coordinator",
      "--merge",
      "--into",
      "night",
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining("has not been merged")]);
    expect(await night.json("merge", "lead")).toMatchObject([{ state: "held", gate: "workers" }]);
  });
});

test("work lands while git is slowly adding another worktree", async () => {
  const night = new Night().agents({ author: [on("first", "touch first"), on("", "touch second")] });
  // Git writes a worktree's record file by file, and cannot list the worktrees until it has.
  const record = join(night.repo, ".git/worktrees/half");
  const half = `mkdir ${record}; echo /nowhere/.git > ${record}/gitdir; : > ${record}/commondir`;
  const script = `#!/bin/sh
    case "$*" in
      *"worktree add"*) test -e ${night.cli.path("slow")} && { ${half}; ${night.pause("disk")}; rm -r ${record}; };;
      *"worktree list"*) test -e ${record} && touch ${night.cli.path("collided")};;
    esac
    PATH='${process.env.PATH}' exec git "$@"`;
  write(night.cli.folder, { "bin/git": script });
  chmodSync(night.cli.path("bin/git"), 0o755);
  night.cli.env.PATH = `${night.cli.path("bin")}:${process.env.PATH}`;
  await night.run("run", "first", "--name", "first", "--worktree");
  write(night.cli.folder, { slow: "" });
  await night.run("run", "second", "--worktree", "--background");
  await expect.poll(() => night.hasReached("disk")).toBe(true);

  const merging = night.json("merge", "first");
  const link = new Link({ home: night.cli.home, env: night.cli.env, cwd: night.repo });
  onTestFinished(() => link.close());
  const isQueued = async () => (await link.ask("mergeProgress", {})).lines.length > 0;
  await expect.poll(async () => (await isQueued()) || existsSync(night.cli.path("collided"))).toBe(true);
  // A dry run does all that a merge does before it lists the worktrees, and more, so the merge has got that far too.
  await night.run("merge", "first", "--dry-run");
  write(night.cli.folder, { disk: "" });
  expect(await merging).toMatchObject([{ state: "merged" }]);
});
