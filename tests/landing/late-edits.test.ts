import { chmodSync, existsSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, read, repository, traces, write } from "../support/repository.js";
import { worked } from "../support/worked.js";
import { scratch } from "../support/world.js";

const WORK = { "a.txt": "child\n", "new/one.txt": "one\n" };

function rewriteUnnoticed(top: string): void {
  const { atime, mtime } = statSync(join(top, "a.txt"));
  write(top, { "a.txt": "other\n" });
  utimesSync(join(top, "a.txt"), atime, mtime);
}

function editOverlooked(top: string): void {
  git(top, "update-index", "--assume-unchanged", "b.txt");
  write(top, { "b.txt": "hidden\n" });
}

test.for<[string, (top: string) => void, string]>([
  ["an edit that keeps a file's size and time", rewriteUnnoticed, "+other"],
  ["a file in a folder that git does not track", (top) => write(top, { "new/two.txt": "two\n" }), "+two"],
  ["a new file's mode", (top) => chmodSync(join(top, "new/one.txt"), 0o755), "new file mode 100755"],
  ["a deletion", (top) => rmSync(join(top, "b.txt")), "-b"],
  ["an edit that git is told to overlook", editOverlooked, "+hidden"],
  ["git's collecting what no ref holds", (top) => git(top, "prune", "--expire=now"), "+child"],
])("work lands as it stands after %s, made once the run has ended", async ([, edit, line]) => {
  const repo = repository();
  const { child, path } = await worked(repo, (cwd) => write(cwd, WORK));
  edit(path);
  expect(await child.merge()).toMatchObject({ state: "merged" });
  expect(git(repo, "show", "main").split("\n")).toContain(line);
});

test.for([
  ["an edit", "echo other > a.txt"],
  ["a repository in a tracked folder", "git init -q app"],
])("a worktree stays if it gets %s during the check", async ([, script]) => {
  const repo = repository({ "a.txt": "a\n", "app/b.txt": "b\n" });
  const { child, path } = await worked(repo, (cwd) => write(cwd, WORK));
  const merge = await child.merge({ check: `cd ${path} && ${script}` });
  expect(merge).toMatchObject({ state: "merged", warnings: [expect.stringContaining("has changed since")] });
  expect([read(repo, "a.txt"), existsSync(path)]).toEqual(["child\n", true]);
});

test("a worktree whose .git names another's record does not take that record with it", async () => {
  const [repo, other] = [repository(), join(scratch(), "other")];
  git(repo, "worktree", "add", "--detach", other);
  const { child } = await worked(repo, (cwd) => write(cwd, WORK));
  expect(await child.merge({ check: `cp ${other}/.git .git` })).toMatchObject({ state: "merged" });
  expect(traces(repo)).toEqual([expect.stringContaining(other)]);
});

test.for<[string, (top: string) => void, string]>([
  ["an edit that keeps a file's size and time", rewriteUnnoticed, "+other"],
  ["a new file", (top) => write(top, { "app/two.txt": "two\n" }), "+two"],
  ["a deletion", (top) => rmSync(join(top, "app/b.txt")), "-b"],
  ["a new mode", (top) => chmodSync(join(top, "app/b.txt"), 0o755), "new mode 100755"],
])("edits to tracked files alone land as they stand after %s", async ([, edit, line]) => {
  const repo = repository({ "a.txt": "a\n", "app/b.txt": "b\n" });
  const { child, path } = await worked(repo, (cwd) => write(cwd, { "a.txt": "child\n" }));
  await child.merge({ dryRun: true });
  edit(path);
  expect(await child.merge()).toMatchObject({ state: "merged" });
  expect(git(repo, "show", "main").split("\n")).toContain(line);
});

test("a new file that git is told to ignore once the run has ended does not land, and is named", async () => {
  const [repo, rules] = [repository(), scratch()];
  git(repo, "config", "core.excludesFile", join(rules, "ignore"));
  const { child } = await worked(repo, (cwd) => write(cwd, WORK));
  await child.merge({ dryRun: true });
  write(rules, { ignore: "one.txt\n" });
  expect(await child.merge()).toMatchObject({ files: ["a.txt"], warnings: [expect.stringContaining("new/one.txt")] });
});
