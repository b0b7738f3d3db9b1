import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectOf } from "../../src/config/project.js";
import { git, repository } from "../support/repository.js";
import { scratch } from "../support/world.js";

test("a project is the top of a checkout, linked or not, and else the directory", () => {
  const [repo, linked, plain] = [repository({ "src/a.txt": "a" }), join(scratch(), "linked"), scratch()];
  git(repo, "worktree", "add", linked);
  for (const name of [".git", "src"]) mkdirSync(join(plain, name));
  const projects = [repo, linked, plain].map((top) => projectOf(join(top, "src")));
  expect(projects).toEqual([repo, linked, join(plain, "src")]);
});
