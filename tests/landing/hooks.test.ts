import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { Night, on } from "../support/night.js";
import { git, read, write } from "../support/repository.js";

function install(repo: string, name: string, script: string): void {
  write(repo, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(repo, ".git/hooks", name), 0o755);
}

const NO_TODO = "! git diff --cached | grep '^+.*TODO'";

test("what the pre-commit hook refuses goes back to its author, and lands only with --no-verify", async () => {
  const night = new Night().agents({ author: [on("task", "echo TODO >> a.txt"), on("", ":")] });
  install(night.repo, "pre-commit", NO_TODO);
  expect(await night.json("run", "task", "--name", "it", "--merge")).toMatchObject([{ outcome: "failed" }]);
  expect(night.prompts("author")[1]).toMatch(/pre-commit hook exited with code 1\.\s+\+TODO/);
  expect(await night.json("merge", "it")).toMatchObject([{ state: "held", gate: "hooks" }]);
  expect(await night.json("merge", "it", "--no-verify")).toMatchObject([{ state: "merged" }]);
  expect(await night.json("run", "task", "--merge", "--no-verify")).toMatchObject([{ outcome: "landed" }]);
});

test("a hook that rewrites a file every time makes one new change, which the guard judges too", async () => {
  const { repo, land } = await authorWorld(undefined, { guard: { protect: ["b.txt"] } });
  install(repo, "pre-commit", "echo stamp >> a.txt; git add a.txt; echo log > hook.log");
  expect(await land([{ "a.txt": "A\n" }])).toMatchObject({ merge: { files: ["a.txt"] } });
  expect(read(repo, "a.txt")).toBe("A\nstamp\n");
  install(repo, "pre-commit", "echo stamp >> b.txt; git add b.txt");
  expect(await land([{ "a.txt": "B\n" }])).toMatchObject({ outcome: "held" });
});

test("the commit has the message as the hook left it, and the author's own is tried before it is asked", async () => {
  const { repo, land, prompts } = await authorWorld();
  install(repo, "commit-msg", "grep -q '^fix: ' $1 && echo 'Change-Id: I1' >> $1");
  const commits = ({ cwd }) =>
    write(cwd, { "a.txt": "A\n" }) ?? git(cwd, "-c", "core.hooksPath=", "commit", "-qam", "fix: a");
  expect([(await land([commits])).outcome, prompts.length]).toEqual(["landed", 1]);
  expect(git(repo, "log", "-1", "--format=%B")).toMatch(/^fix: a\n\nBrood-Child: .*\nChange-Id: I1$/);
});

test("no author is sent to mend a hook whose program is missing", async () => {
  const { repo, land, prompts } = await authorWorld();
  install(repo, "pre-commit", "node_modules/.bin/lint-staged");
  const { error } = await land([{ "a.txt": "A\n" }]);
  expect([error.message, prompts.length]).toEqual([expect.stringContaining("worktree.setup"), 1]);
});
