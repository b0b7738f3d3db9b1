import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { Builder } from "../../src/landing/queue/build.js";
import { importChain, type Part } from "../../src/landing/queue/import-chain.js";
import { Git } from "../../src/system/git.js";
import { commit, git, repository, traces } from "../support/repository.js";

const FILES = { "a.txt": "a\n", "b.txt": "b\n", "old/one": "1\n", "kind/in": "in\n", file: "file\n" };

/** What each script does to the files of main. */
function partsOf(repo: string, scripts: string[]): Part[] {
  const from = git(repo, "rev-parse", "HEAD");
  return scripts.map((script) => {
    const staged = `${script}; git add -A; git write-tree; git reset -q --hard`;
    const tree = execFileSync("sh", ["-ec", staged], { cwd: repo, encoding: "utf8" }).trim();
    return { work: { from, head: from, tree }, message: "Süß\n\ndone\nreset refs/heads/main\n" };
  });
}

test("an imported chain has the trees, parents, people and messages that merging gives, and leaves no ref", async () => {
  const repo = repository(FILES);
  const parts = partsOf(repo, [
    "echo A > a.txt; chmod +x a.txt; ln -s a.txt link",
    "rm -r kind file; echo > kind; mkdir file; echo > file/in",
    `mv old new; for name in 'a b' '"q"' 'back\\slash' "$(printf 'x\\ny\\377')" é; do echo > "new/$name"; done`,
    "mkdir New; echo > New/other",
  ]);
  parts[0].work.head = git(repo, "commit-tree", "-m", "Its own", "-p", "HEAD", parts[0].work.tree);
  commit(repo, { "b.txt": "B\n" });
  git(repo, "config", "core.ignoreCase", "true");
  const dates = { GIT_AUTHOR_DATE: "1700000000 +0100", GIT_COMMITTER_DATE: "1700000001 +0100" };
  const [ours, tip] = [Git.in(repo, { PATH: process.env.PATH, ...dates }), git(repo, "rev-parse", "HEAD")];
  const imported = await importChain(ours, tip, parts);
  const [builder, merged] = [await Builder.on(ours, tip, []), []];
  for (const { work, message } of parts) merged.push(await builder.add(work, message));
  expect(imported.map((commit) => ({ state: "built", commit }))).toEqual(merged);
  expect([traces(repo), git(repo, "rev-parse", "main")]).toEqual([[], tip]);
});

test.for([
  ["edits the same file", "echo 1 > a.txt", "echo 2 > a.txt"],
  ["edits a file that was renamed", "mv a.txt c.txt", "echo 2 > a.txt"],
  ["adds to a folder that was renamed", "mv old new", "echo > old/two"],
  ["renames a folder that was added to", "echo > old/two", "mv old new"],
  ["puts a file where a folder was made", "mkdir é; echo > é/in", "echo > é"],
  ["makes a folder where a file was put", "echo > x", "mkdir x; echo > x/é"],
  ["edits what the branch has changed", "echo > x", "echo 2 > b.txt"],
  ["has conflict markers", "echo > x", "echo '<<<<<<< ours' > y"],
  ["changes nothing", "echo > x", "true"],
])("an import stops before a part that %s", async ([, ...scripts]) => {
  const repo = repository(FILES);
  const parts = partsOf(repo, [...scripts, "echo > last"]);
  commit(repo, { "b.txt": "B\n" });
  expect(await importChain(Git.in(repo, process.env), git(repo, "rev-parse", "HEAD"), parts)).toHaveLength(1);
});

test("imported commits are the user's, once git knows who that is", async () => {
  const repo = repository(FILES);
  const parts = partsOf(repo, ["echo > x", "echo > y", "echo > z"]);
  git(repo, "config", "user.name", "Ünit");
  git(repo, "config", "user.email", "unit@localhost");
  const commits = await importChain(Git.in(repo, { PATH: process.env.PATH }), git(repo, "rev-parse", "HEAD"), parts);
  expect(commits.map((commit) => git(repo, "log", "-1", "--format=%an %ae, %cn %ce", commit))).toEqual(
    Array(3).fill("Ünit unit@localhost, Ünit unit@localhost"),
  );
});

test("nothing is imported where commits are signed", async () => {
  const repo = repository(FILES);
  const parts = partsOf(repo, ["echo > x", "echo > y", "echo > z"]);
  git(repo, "config", "commit.gpgsign", "true");
  expect(await importChain(Git.in(repo, { PATH: process.env.PATH }), git(repo, "rev-parse", "HEAD"), parts)).toEqual(
    [],
  );
});
