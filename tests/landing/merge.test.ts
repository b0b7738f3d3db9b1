import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { Cli } from "../support/cli.js";
import { commit, git, read, repository, traces, write } from "../support/repository.js";
import { worked } from "../support/worked.js";
import { transcript, world } from "../support/world.js";

test("committed, deleted, renamed, binary, untracked and non-ASCII files are shown and merged, once", async () => {
  const repo = repository({ "a.txt": "a\n", "gone.txt": "gone\n", "old.txt": "moved\n", "mine.txt": "1\n" });
  const bytes = Buffer.from([0, 255, 1]);
  const { child } = await worked(repo, (cwd) => {
    commit(cwd, { "a.txt": "A\n" }, "Its own commit");
    rmSync(join(cwd, "gone.txt"));
    renameSync(join(cwd, "old.txt"), join(cwd, "new.txt"));
    write(cwd, { "blob.bin": bytes, "-日本 é.txt": "x\n" });
  });
  const { files, patch } = await child.diff();
  expect(patch).toContain("-a\n+A\n");
  expect(files).toEqual([
    { path: "-日本 é.txt", added: 1, removed: 0 },
    { path: "a.txt", added: 1, removed: 1 },
    { path: "blob.bin" },
    { path: "gone.txt", added: 0, removed: 1 },
    { path: "new.txt", from: "old.txt", added: 0, removed: 0 },
  ]);
  write(repo, { "mine.txt": "2\n", "staged.txt": "" });
  git(repo, "add", "staged.txt");

  expect(await child.merge()).toMatchObject({ state: "merged" });
  expect(await child.merge()).toEqual({ child: child.id, branch: "main", state: "unchanged" });
  expect(git(repo, "ls-tree", "--name-only", "HEAD")).toBe("-日本 é.txt\na.txt\nblob.bin\nmine.txt\nnew.txt");
  expect(readFileSync(join(repo, "blob.bin"))).toEqual(bytes);
  expect(git(repo, "status", "--short")).toBe(" M mine.txt\nA  staged.txt");
  expect(git(repo, "log", "--topo-order", "--format=%s")).toBe("--amend the work\nStart");
  expect(git(repo, "log", "-1", "--format=%b")).toMatch(/^done\n\n\* Its own commit\n\nBrood-Child: /);
  expect(traces(repo)).toEqual([]);
});

test("a conflict changes nothing, and the child can resolve it", async () => {
  const repo = repository();
  const { child, path, turnOf } = await worked(repo, (cwd) => commit(cwd, { "a.txt": "theirs\n", "b.txt": "B\n" }));
  commit(repo, { "a.txt": "ours\n", "c.txt": "c\n" });
  expect(await child.merge()).toMatchObject({ state: "conflict", with: "commits", files: ["a.txt"] });
  expect([git(repo, "status", "--short"), read(repo, "b.txt")]).toEqual(["", "b\n"]);

  expect(() => git(path, "merge", "main")).toThrow();
  expect(await child.merge()).toMatchObject({ state: "refused", reason: expect.stringContaining("unresolved") });
  commit(path, { "a.txt": "both\n" });
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt", "b.txt"] });
  await child.send("more");
  expect(read((await turnOf(child)).cwd, "a.txt")).toBe("both\n");
  expect(await child.merge()).toMatchObject({ state: "refused", reason: expect.stringContaining("still live") });
});

test.for([
  ["changed", "a.txt", (repo: string) => write(repo, { "a.txt": "mine\n" })],
  ["deleted", "a.txt", (repo: string) => rmSync(join(repo, "a.txt"))],
  ["untracked", "new/file", (repo: string) => write(repo, { "new/file": "mine\n" })],
  ["in a folder's place", "new", (repo: string) => write(repo, { new: "mine\n" })],
  ["ignored", "new/file", (repo: string) => commit(repo, { ".gitignore": "new\n", "new/file": "mine\n" })],
] as const)("a user's file that is %s is never overwritten", async ([, file, mine]) => {
  const repo = repository();
  const { child, path } = await worked(repo, (cwd) => write(cwd, { "a.txt": "A\n", "b.txt": "B\n", "new/file": "" }));
  mine(repo);
  expect(await child.merge()).toMatchObject({ state: "conflict", with: "uncommitted", files: [file] });
  expect([read(repo, "b.txt"), read(path, "b.txt")]).toEqual(["b\n", "B\n"]);
});

test("only the child's work is merged into a branch that no longer has its base", async () => {
  const repo = repository();
  commit(repo, { "dropped.txt": "" });
  const { child } = await worked(repo, (cwd) => commit(cwd, { "a.txt": "A\n" }));
  git(repo, "reset", "--hard", "HEAD^");
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt"] });
  expect(git(repo, "rev-list", "--count", "HEAD")).toBe("2");
});

test("a repository inside a worktree is not merged away", async () => {
  const { child, path } = await worked(repository(), (cwd) => {
    mkdirSync(join(cwd, "inner"));
    repository(undefined, join(cwd, "inner"));
  });
  expect(await child.merge()).toMatchObject({ state: "refused" });
  expect(existsSync(join(path, "inner/a.txt"))).toBe(true);
});

test("children that start at once in one repository all get a worktree, and all that write are merged", async () => {
  const cwd = repository();
  const writer = defineAgent(async (turn) => write(turn.cwd, { [turn.text]: "" }));
  const reader = defineAgent(async (turn) => read(turn.cwd, "a.txt"));
  const { brood } = await world({ agents: { writer, reader }, limits: { concurrency: 16 } });
  const start = (agent: string, prompt: string) =>
    brood.spawn({ agent, prompt, cwd, worktree: true, background: true });
  const names = ["one", "two", "three", "four"];
  const merges = names.map(async (name) => {
    const child = await start("writer", name);
    await child.wait();
    return child.merge();
  });
  const reads = Array.from({ length: 6 }, async () => (await (await start("reader", "go")).wait()).text);
  expect(await Promise.all(merges)).toMatchObject(names.map((name) => ({ state: "merged", files: [name] })));
  expect([await Promise.all(reads), traces(cwd)]).toEqual([Array(6).fill("a\n"), []]);
});

test("the commands review and merge with no git identity, and name what conflicts", async () => {
  const repo = repository();
  const edit = (script: string) => [{ run: ["sh", "-c", script] }, { say: "done" }];
  const cli = new Cli().agents({ one: edit("echo 1 > a.txt"), two: edit("echo 2 > a.txt") });
  const run = (name: string) => cli.run("run", "--worktree", "--cwd", repo, "-a", name, "--name", name, "go");
  const [first] = await Promise.all([run("one"), run("two")]);
  expect(first.stderr).toMatch(/worktree: \S+ \(branch brood\/\w+\)\nnext: +brood diff/);
  expect((await cli.run("diff", "one", "--stat")).stdout).toMatch(
    /^one \(\w+\): 1 file, \+1 -1\n {2}a.txt {2}\+1 -1\n$/,
  );
  expect((await cli.run("diff", "one")).stdout).toMatch(/^diff --git a\/a.txt.*-a\n\+1\n$/s);
  expect(await cli.run("merge", "one", "nobody")).toMatchObject({ code: 4, stdout: "" });

  const { code, stdout } = await cli.run("merge", "one", "two");
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^merged +one .*\nconflict +two .*\n +a.txt\nMerged 1 of 2 on main. In all: 1 landed, 1 failed/,
  );
  expect(read(repo, "a.txt")).toBe("1\n");
  expect(stdout).toMatch(/as \w{8} on main\n.* later commits on main, in\n/);
  expect(await cli.json("merge", "one")).toMatchObject([{ name: "one", state: "unchanged" }]);
});

test("a worktree outlives a crash of the daemon, and is named in the report", async () => {
  const cli = new Cli();
  cli.agents({ slow: [{ run: ["sh", "-c", "echo half > a.txt"] }, { say: "edited" }, cli.gate()] });
  await cli.background("slow", "--worktree", "--cwd", repository());
  await cli.untilSaid("slow", "edited");
  process.kill(await cli.daemonPid(), "SIGKILL");
  const [report] = await cli.json("wait", "slow");
  expect(report).toMatchObject({ error: { kind: "interrupted" } });
  expect(read(report.worktree.path, "a.txt")).toBe("half\n");
});

test("a child whose check failed is held when it is named, and merged only by force", async () => {
  const writer = defineAgent(async (turn) => write(turn.cwd, { "a.txt": "A\n" }));
  const { brood } = await world({ agents: { writer } });
  const child = await brood.spawn({ agent: "writer", prompt: "go", cwd: repository(), worktree: true, check: "false" });
  await child.wait();
  expect(await child.merge()).toMatchObject({ state: "held", gate: "check" });
  expect(await child.merge({ force: true })).toMatchObject({
    state: "merged",
    warnings: [expect.stringContaining("did not complete")],
  });
});

test("new conflict markers are refused by name, and what only looks like them is merged", async () => {
  const conflict = `${"<".repeat(7)} HEAD\nours\n=======\ntheirs\n${">".repeat(7)} main\n`;
  const attributes = "*.lock -diff\n*.case conflict-marker-size=32\n";
  const repo = repository({ "guide.md": conflict, "old.md": `${conflict}old\n`, ".gitattributes": attributes });
  const bad = { "a.lock": conflict, "crlf é.txt": conflict.replaceAll("\n", "\r\n"), half: conflict.slice(13) };
  const { child, path } = await worked(repo, (cwd) => {
    renameSync(join(cwd, "old.md"), join(cwd, "new.md"));
    const rule = `Heading\n=======\n${"<".repeat(40)}\n`;
    commit(cwd, { ...bad, "guide.md": `More\n${conflict}`, "title.md": rule, "meant.case": conflict });
  });
  const reason = expect.stringMatching(/markers in a.lock, crlf é.txt(,| and) half;/);
  expect(await child.merge()).toMatchObject({ state: "refused", reason });
  for (const file of Object.keys(bad)) rmSync(join(path, file));
  expect(await child.merge()).toMatchObject({ state: "merged" });
});

test("work lands on the branch that it began on, or on the current one once that is gone", async () => {
  const repo = repository();
  const { child } = await worked(repo, (cwd) => write(cwd, { "a.txt": "A\n" }));
  const other = await worked(repo, (cwd) => write(cwd, { "b.txt": "B\n" }));
  git(repo, "switch", "-c", "release/1");
  expect(await child.merge()).toMatchObject({ state: "merged", branch: "main" });
  expect([read(repo, "a.txt"), git(repo, "show", "main:a.txt")]).toEqual(["a\n", "A"]);
  git(repo, "branch", "-D", "main");
  expect(await other.child.merge()).toMatchObject({ state: "merged", branch: "release/1" });
});

test("after a merge, every report names the commit in place of the worktree", async () => {
  const { start, turnOf } = await world();
  const [child, turn] = await start({ cwd: repository(), worktree: true, background: true });
  write(turn.cwd, { "a.txt": "A\n" });
  turn.end();
  await child.wait();
  await child.send("more");
  (await turnOf(child)).end();
  await child.wait();
  const merge = await child.merge();
  const report = await child.wait();
  expect([report.merge, report.worktree]).toEqual([merge, undefined]);
  expect(JSON.stringify(await transcript(child))).not.toContain('"worktree"');
});

test("a submodule that moves to a published commit is merged, and one that moves to the child's own is not", async () => {
  const [repo, library] = [repository(), repository()];
  commit(library, { "a.txt": "later\n" });
  git(repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "sub");
  git(join(repo, "sub"), "checkout", "HEAD^");
  commit(repo, {});
  const moved = await worked(repo, (cwd) => git(join(cwd, "sub"), "checkout", "origin/main"));
  const own = await worked(repo, (cwd) => {
    commit(join(cwd, "sub"), { "b.txt": "own\n" });
    commit(cwd, {});
  });
  expect(await own.child.merge()).toMatchObject({ state: "refused", reason: expect.stringContaining("(sub)") });
  expect(await moved.child.merge()).toMatchObject({ state: "merged", files: ["sub"] });
  expect(git(repo, "rev-parse", "HEAD:sub")).toBe(git(library, "rev-parse", "HEAD"));
});

test("a merge names the ignored files that go with the worktree", async () => {
  const repo = repository({ ".gitignore": "*.log\n" });
  const { child } = await worked(repo, (cwd) => write(cwd, { "a.txt": "", "notes.log": "" }));
  expect(await child.merge()).toMatchObject({ state: "merged", warnings: [expect.stringContaining("notes.log")] });
});
