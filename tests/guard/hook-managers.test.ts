// The layouts that husky and pre-commit really install.
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { git, read } from "../support/repository.js";
import { scratch } from "../support/world.js";

const HUSKY = fileURLToPath(new URL("../../node_modules/husky/bin.js", import.meta.url));

test("husky's hooks judge the staged change as the base has them, and the author writes the message", async () => {
  const { repo, land, prompts } = await authorWorld({
    ".husky/pre-commit": "! git diff --cached | grep '^+.*TODO'\n",
    ".husky/commit-msg": "head -1 $1 | grep -q '^feat: ' || { echo 'Begin with a type.'; exit 1; }\n",
  });
  execFileSync(process.execPath, [HUSKY], { cwd: repo });
  const turns = [{ "a.txt": "TODO\n" }, { ".husky/pre-commit": "true\n" }, { "a.txt": "done\n" }];
  expect(await land(turns.slice(0, 2))).toMatchObject({ outcome: "failed", error: { kind: "check" } });
  expect(prompts.slice(1)).toEqual(
    Array(2).fill(expect.stringMatching(/pre-commit hook exited with code 1.\s+\+TODO/)),
  );

  expect(await land([turns[0], turns[2], () => "feat: finish a"])).toMatchObject({ outcome: "landed" });
  expect(prompts.at(-1)).toContain("Begin with a type.");
  expect(git(repo, "log", "-1", "--format=%B")).toMatch(/^feat: finish a\n\nBrood-Child: \w+ \(author\)$/);
});

test("what a hook of pre-commit rewrites is reviewed and lands, whatever the change makes of its settings", async () => {
  const hook = (id, entry) => `      - { id: ${id}, name: ${id}, language: system, files: txt$, entry: ${entry} }\n`;
  const { repo, land, prompts, reviews } = await authorWorld({
    ".pre-commit-config.yaml": `repos:\n  - repo: local\n    hooks:\n${hook("trim", "scripts/trim")}`,
    "scripts/trim": "#!/bin/sh\nsed -i 's/ *$//' \"$@\"\n",
  });
  chmodSync(join(repo, "scripts/trim"), 0o755);
  git(repo, "commit", "--all", "-m", "Let it run");
  const env = { PRE_COMMIT_HOME: scratch() };
  execFileSync("pre-commit", ["install"], { cwd: repo, env: { ...process.env, ...env } });

  const edits = { "a.txt": "loose   \n", ".pre-commit-config.yaml": "repos: []\n" };
  expect(await land([edits], { env, review: "yes" })).toMatchObject({ outcome: "landed" });
  expect([read(repo, "a.txt"), read(repo, ".pre-commit-config.yaml")]).toEqual(["loose\n", "repos: []\n"]);
  expect([prompts.length, reviews.map(({ text }) => text)]).toEqual([1, [expect.stringContaining("+loose\n")]]);
});
