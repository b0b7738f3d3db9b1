import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { moveBranch } from "../../src/landing/queue/move.js";
import { Cli } from "../support/cli.js";
import { commit, git, read, repository, traces, write } from "../support/repository.js";
import { worked } from "../support/worked.js";
import { scratch } from "../support/world.js";

const FILES = { "a.txt": "a\n", "gone/old.txt": "old\n", "mine.txt": "1\n", "z.dat": "z\n", kind: "file\n" };
const EDIT =
  "echo A > a.txt; rm -r gone kind; mkdir -p kind new/deep; echo > kind/in; echo > new/deep/f; echo Z > z.dat";
const MINE = "MM mine.txt\n?? untracked.txt";

function edit(cwd: string): void {
  execFileSync("sh", ["-c", EDIT], { cwd });
}

/** One in which the user has work that is staged, changed and untracked. */
function busyRepository(): string {
  const repo = repository(FILES);
  write(repo, { "mine.txt": "2\n" });
  git(repo, "add", "mine.txt");
  write(repo, { "mine.txt": "3\n", "untracked.txt": "u\n" });
  return repo;
}

function stateOf(repo: string) {
  const entries = readdirSync(repo, { recursive: true, withFileTypes: true })
    .map((entry) => ({ path: join(entry.parentPath, entry.name), isFile: entry.isFile() }))
    .filter(({ path }) => !path.includes("/.git/") || /\.lock$|brood-merge/.test(path));
  const files = Object.fromEntries(entries.map(({ path, isFile }) => [path, isFile && readFileSync(path, "utf8")]));
  return { files, head: git(repo, "rev-parse", "HEAD"), index: git(repo, "ls-files", "--stage") };
}

/** Has git run a script whenever it writes z.dat, which comes last. Gives what undoes that. */
function smudge(repo: string, script: string): () => void {
  write(repo, { ".git/info/attributes": "*.dat filter=odd\n" });
  for (const [key, value] of Object.entries({ smudge: script, clean: "cat", required: "true" })) {
    git(repo, "config", `filter.odd.${key}`, value);
  }
  return () => void git(repo, "config", "filter.odd.smudge", "cat");
}

function blockWith(file: string) {
  return (repo: string): (() => void) => {
    rmSync(join(repo, ".git", file.replace("/x", "")), { force: true });
    write(repo, { [`.git/${file}`]: `${git(repo, "rev-parse", "HEAD")}\n` });
    return () => rmSync(join(repo, ".git", file.replace("/x", "")), { recursive: true });
  };
}

function failingSigner(repo: string): () => void {
  git(repo, "config", "commit.gpgsign", "true");
  git(repo, "config", "gpg.program", "false");
  return () => void git(repo, "config", "commit.gpgsign", "false");
}

/** What git says, and the file that keeps it from moving a branch. */
const REF_BLOCKERS =
  process.env.TEST_REF_FORMAT === "reftable"
    ? [["cannot lock references", "reftable/tables.list.lock"]]
    : [
        ["HEAD.lock", "HEAD.lock"],
        ["main.lock", "refs/heads/main.lock"],
        ["logs/refs/heads/main", "logs/refs/heads/main/x"],
      ];

test("wherever git fails, the checkout is as it was, and the next try merges", async () => {
  const repo = busyRepository();
  const { child } = await worked(repo, edit);
  const faults: [string, (repo: string) => () => void][] = [
    ...REF_BLOCKERS.map(([cause, file]) => [cause, blockWith(file)]),
    ["index.lock", blockWith("index.lock")],
    ["middle of a merge", blockWith("MERGE_HEAD")],
    ["smudge filter odd failed", () => smudge(repo, "false")],
    ["failed to sign", failingSigner],
  ];
  for (const [cause, arrange] of faults) {
    const mend = arrange(repo);
    const before = stateOf(repo);
    const reason = expect.stringContaining(cause);
    expect(await child.merge()).toMatchObject({ state: "refused", branch: "main", reason });
    expect(stateOf(repo), cause).toEqual(before);
    mend();
  }
  expect(await child.merge()).toMatchObject({ state: "merged" });
  expect([git(repo, "status", "--short"), read(repo, "z.dat")]).toEqual([MINE, "Z\n"]);
  expect(git(repo, "rev-parse", "ORIG_HEAD")).toBe(git(repo, "rev-parse", "HEAD^"));
});

test("a file that cannot be deleted from a read-only folder undoes the whole move", async () => {
  const top = repository(FILES);
  edit(top);
  commit(top, {});
  const [to = "", from = ""] = git(top, "rev-list", "HEAD").split("\n");
  git(top, "reset", "--hard", from);
  // Root minds a folder's mode only once it has given up the right not to.
  const bin = scratch();
  const humbly = process.getuid?.() === 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-dac_override" : "";
  write(bin, { git: `#!/bin/sh\nPATH=\${PATH#*:} exec ${humbly} git "$@"\n` });
  chmodSync(join(bin, "git"), 0o755);
  chmodSync(join(top, "gone"), 0o555);
  const before = stateOf(top);
  const moving = moveBranch({ top, branch: "main", from, to }, { PATH: `${bin}:${process.env.PATH}` });
  await expect(moving).rejects.toThrow("unable to unlink");
  chmodSync(join(top, "gone"), 0o755);
  expect(stateOf(top)).toEqual(before);
});

test("a branch that moves during a merge keeps that commit, and the work is built on it", async () => {
  const repo = repository(FILES);
  const { child } = await worked(repo, edit);
  const theirs = git(repo, "commit-tree", "-m", "Meanwhile", "-p", "HEAD", "HEAD^{tree}");
  smudge(repo, `git update-ref refs/heads/main ${theirs}; cat`);
  expect(await child.merge()).toMatchObject({ state: "merged" });
  expect([git(repo, "rev-parse", "HEAD^"), git(repo, "status", "--short")]).toEqual([theirs, ""]);
});

test("undoing a merge never follows a link that took a folder's place", async () => {
  const [repo, outside] = [repository(FILES), scratch()];
  write(outside, { "old.txt": "outside\n" });
  const { child } = await worked(repo, (cwd) => {
    rmSync(join(cwd, "gone"), { recursive: true });
    symlinkSync(outside, join(cwd, "gone"));
  });
  blockWith(REF_BLOCKERS[0][1])(repo);
  expect(await child.merge()).toMatchObject({ state: "refused" });
  expect([read(repo, "gone/old.txt"), read(outside, "old.txt")]).toEqual(["old\n", "outside\n"]);
});

test.for([
  ["while the files are written", "read-tree -m -u"],
  ["once the branch has moved", "update-ref -m brood"],
])("after kill -9 %s, the queue goes on, and the work is merged once", async ([, step]) => {
  const repo = busyRepository();
  const cli = new Cli().agents({ editor: [{ run: ["sh", "-c", EDIT] }, { say: "done" }] });
  const [reached, bin] = [cli.path("reached"), cli.path("bin")];
  const hang = `case "$*" in *"${step}"*) [ -e ${reached} ] || { touch ${reached}; exec sleep 60; } ;; esac`;
  write(bin, { git: `#!/bin/sh\nPATH=\${PATH#*:} git "$@"; code=$?\n${hang}\nexit $code\n` });
  chmodSync(join(bin, "git"), 0o755);
  await cli.run("run", "--worktree", "--cwd", repo, "--name", "it", "go");
  const cut = cli.start(["merge", "it"], { env: { PATH: `${bin}:${process.env.PATH}` } });
  await expect.poll(() => existsSync(reached)).toBe(true);
  process.kill(await cli.daemonPid(), "SIGKILL");
  await cut.done;

  expect(await cli.json("merge", "it")).toMatchObject([{ state: "unchanged" }]);
  expect([git(repo, "status", "--short"), git(repo, "rev-list", "--count", "HEAD")]).toEqual([MINE, "2"]);
  expect([...traces(repo), ...readdirSync(join(repo, ".git")).filter((name) => /lock|brood/.test(name))]).toEqual([]);
  const commit = git(repo, "rev-parse", "HEAD");
  expect(await cli.json("show", "it")).toMatchObject([{ merge: { commit } }]);
  expect((await cli.json("events")).filter(({ merge }) => merge?.commit === commit)).toHaveLength(1);
  expect((await cli.run("show", "it")).stdout).toContain(`merged:   into main, as ${commit.slice(0, 8)}`);
});

test("what the user writes after a crash in mid-merge is not undone with it", async () => {
  const repo = repository(FILES);
  const cli = new Cli().agents({ editor: [{ run: ["sh", "-c", EDIT] }, { say: "done" }] });
  await cli.run("run", "--worktree", "--cwd", repo, "--name", "it", "go");
  const mend = smudge(repo, `echo mine > a.txt; touch ${cli.path("reached")}; sleep 60`);
  const cut = cli.start(["merge", "it"]);
  await expect.poll(() => existsSync(cli.path("reached"))).toBe(true);
  process.kill(await cli.daemonPid(), "SIGKILL");
  await cut.done;
  mend();
  expect(await cli.json("merge", "it")).toMatchObject([{ state: "conflict", with: "uncommitted", files: ["a.txt"] }]);
  expect([git(repo, "status", "--short"), read(repo, "a.txt")]).toEqual([" M a.txt", "mine\n"]);
});

test("commit.gpgsign signs the merge", async () => {
  const repo = repository();
  const signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo the-signature";
  write(repo, { ".git/signer": `#!/bin/sh\n${signer}\n` });
  chmodSync(join(repo, ".git/signer"), 0o755);
  git(repo, "config", "gpg.program", join(repo, ".git/signer"));
  git(repo, "config", "commit.gpgsign", "yes");
  const { child } = await worked(repo, (cwd) => write(cwd, { "a.txt": "A\n" }));
  expect(await child.merge()).toMatchObject({ state: "merged" });
  expect(git(repo, "cat-file", "commit", "HEAD")).toContain("gpgsig the-signature");
});

test("a sparse checkout that is a linked worktree takes a file outside its cone, and stays sparse", async () => {
  const repo = join(scratch(), "linked");
  git(repository({ "in/a": "a\n", "out/b": "b\n" }), "worktree", "add", "-b", "side", repo);
  git(repo, "sparse-checkout", "set", "--sparse-index", "in");
  const { child } = await worked(repo, (cwd) => {
    write(cwd, { "in/a": "A\n", "out/new": "new\n" });
    git(cwd, "add", "--sparse", "out/new");
  });
  expect(await child.merge()).toMatchObject({ state: "merged", branch: "side", files: ["in/a", "out/new"] });
  expect([git(repo, "show", "HEAD:out/new"), git(repo, "status", "--short")]).toEqual(["new", ""]);
  expect([read(repo, "in/a"), existsSync(join(repo, "out"))]).toEqual(["A\n", false]);
});

test("a move changes a submodule's commit, and leaves its files alone", async () => {
  const top = repository();
  mkdirSync(join(top, "sub"));
  const sub = repository(undefined, join(top, "sub"));
  commit(top, {});
  commit(sub, { "a.txt": "later\n" });
  commit(top, {});
  const [to = "", from = ""] = git(top, "rev-list", "HEAD").split("\n");
  git(top, "reset", "--hard", from);
  write(sub, { "a.txt": "mine\n" });
  expect(await moveBranch({ top, branch: "main", from, to }, process.env)).toEqual({ state: "moved" });
  expect([git(top, "rev-parse", ":sub"), read(sub, "a.txt")]).toEqual([git(sub, "rev-parse", "HEAD"), "mine\n"]);
});

test("a branch that is not checked out moves alone, and only from where it was", async () => {
  const top = repository();
  git(top, "branch", "night");
  const from = git(top, "rev-parse", "HEAD");
  const [to = "", other = ""] = ["1", "2"].map((text) =>
    git(top, "commit-tree", "-m", text, "-p", from, "HEAD^{tree}"),
  );
  expect(await moveBranch({ top, branch: "night", from, to }, process.env)).toEqual({ state: "moved" });
  expect(await moveBranch({ top, branch: "night", from, to: other }, process.env)).toEqual({ state: "overtaken" });
  expect(git(top, "rev-parse", "night", "main")).toBe(`${to}\n${from}`);
});

/** A move of `branch`, which is made at main, to a commit that changes a.txt. */
function moveOf(top: string, branch: string) {
  commit(top, { "a.txt": "A\n" });
  const [to = "", from = ""] = git(top, "rev-list", "HEAD").split("\n");
  git(top, "reset", "--hard", from);
  git(top, "update-ref", `refs/heads/${branch}`, from);
  return { top, branch, from, to };
}

test("a lock on the index that goes soon is waited out", async () => {
  const top = repository();
  const move = moveOf(top, "main");
  write(top, { ".git/index.lock": "" });
  // This is the last git before the first try for the lock.
  const bin = scratch();
  const tell = `case "$*" in *symbolic-ref*) touch ${bin}/met ;; esac`;
  write(bin, { git: `#!/bin/sh\nPATH=\${PATH#*:} git "$@"; code=$?\n${tell}\nexit $code\n` });
  chmodSync(join(bin, "git"), 0o755);
  const moving = moveBranch(move, { PATH: `${bin}:${process.env.PATH}` });
  await expect.poll(() => existsSync(join(bin, "met"))).toBe(true);
  expect(await Promise.race([moving, setTimeout(200, "waiting")])).toBe("waiting");
  rmSync(join(top, ".git/index.lock"));
  expect([await moving, read(top, "a.txt")]).toEqual([{ state: "moved" }, "A\n"]);
});

test("a branch that is being rebased in another worktree does not move", async () => {
  const [top, other] = [repository(), join(scratch(), "other")];
  const move = moveOf(top, "night");
  git(top, "worktree", "add", other, "night");
  expect(() => git(other, "rebase", "--root", "--exec", "false")).toThrow();
  await expect(moveBranch(move, process.env)).rejects.toThrow("night is in the middle of a rebase");
  expect(git(top, "rev-parse", "night")).toBe(move.from);
});

test("a branch that is checked out in another worktree moves with that worktree's files", async () => {
  const [repo, other] = [repository(), join(scratch(), "other")];
  git(repo, "worktree", "add", "-b", "night", other);
  const { child } = await worked(repo, (cwd) => write(cwd, { "a.txt": "A\n" }));
  expect(await child.merge({ into: "night" })).toMatchObject({ state: "merged", branch: "night" });
  expect([other, repo].map((top) => [read(top, "a.txt"), git(top, "status", "--short")])).toEqual([
    ["A\n", ""],
    ["a\n", ""],
  ]);
});

test("after a crash, a job is told to be over only once its resumed merges are", async () => {
  const repo = repository(FILES);
  const cli = new Cli().agents({
    editor: [{ run: ["sh", "-c", EDIT] }, { say: "done" }],
    slow: [{ run: ["sleep", "60"] }],
  });
  const reached = cli.path("reached");
  await cli.run("run", "--agent", "editor", "--worktree", "--cwd", repo, "--job", "night", "--name", "it", "go");
  await cli.run("run", "--agent", "slow", "--background", "--cwd", repo, "--job", "night", "wait");
  const cut = cli.start(["merge", "it", "--check", `test -e ${reached} || { touch ${reached}; sleep 60; }`]);
  await expect.poll(() => existsSync(reached)).toBe(true);
  const before = (await cli.json("events")).length;
  process.kill(await cli.daemonPid(), "SIGKILL");
  await cut.done;
  await cli.run("merge", "it");
  const types = (await cli.json("events")).slice(before).map(({ type }) => type);
  expect(types.slice(0, types.indexOf("job") + 1)).toEqual(["ended", "task", "merge", "task", "job"]);
});
