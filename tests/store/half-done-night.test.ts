// scripts/record-night.mjs tells what became of each row, and how the fixture was made.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { moveStore } from "../../scripts/move-store.mjs";
import { openDatabase } from "../../src/store/sqlite.js";
import { Night, on, verdict } from "../support/night.js";
import { git, read, traces, write } from "../support/repository.js";
import { world } from "../support/world.js";

const FIXTURE = "tests/fixtures/nights/0.2.0";

/** The store, the repository and the worktrees as the kill left them, and agents that now mend what they are asked to. */
function halfDoneNight() {
  const night = new Night();
  const { folder } = night.cli;
  const { map, files, indexes } = JSON.parse(read(FIXTURE, "night.json").replaceAll("/NIGHT", folder));
  rmSync(night.repo, { recursive: true });
  write(folder, files);
  mkdirSync(night.cli.path("repo/.git/objects"));
  execFileSync("git", ["unpack-objects"], { cwd: night.repo, input: readFileSync(`${FIXTURE}/objects.pack`) });
  for (const [top, tree] of Object.entries<string>(indexes)) git(top, "read-tree", tree);
  copyFileSync(`${FIXTURE}/brood.db`, night.cli.path("brood.db"));
  moveStore(openDatabase(night.cli.path("brood.db")), "/NIGHT", folder);

  night.agents({
    author: [
      on("could not be merged", "rm breaks-branch"),
      on("Your last (run|turn)", "rm -f breaks-check ugly-too"),
      on("Do later", "echo once >> later.txt"),
    ],
    critic: [{ when: "diff --git a/ugly", steps: [verdict(false, "Still ugly.")] }, { steps: [verdict(true)] }],
  });
  return { night, map };
}

test("each task of a night that 0.2.0 left half done stands where it stood", async () => {
  const { stdout } = await halfDoneNight().night.run("jobs");
  expect(stdout).toContain("2 landed, 1 unneeded, 1 completed, 4 failed, 2 working, 1 waiting");

  const { night } = halfDoneNight();
  const { brood } = await world({ home: night.cli.home });
  const tasks = await brood.job("night", { cwd: night.repo }).tasks();
  const commitOf = (file) => night.git("log", "--first-parent", "--format=%H", "night", "--", file);
  expect(tasks.map(({ key, outcome, next, child }) => [key, outcome, next?.replace(child, "ID")])).toEqual([
    ["unmerged", "completed", "brood merge ID"],
    ["landed", "landed", undefined],
    ["mended", "landed", undefined],
    ["empty", "unneeded", undefined],
    ["red", "failed", "brood merge ID --resolve"],
    ["unchecked", "failed", "brood retry ID"],
    ["rejected", "failed", "brood merge ID --resolve"],
    ["crashed", "failed", "brood retry ID"],
    ["queued", "working", "brood wait ID"],
    ["working", "working", "brood wait ID"],
    ["later", "waiting", "brood wait ID"],
  ]);
  for (const task of tasks.filter(({ outcome }) => outcome === "landed"))
    expect(task).toMatchObject({ branch: "night", files: [`${task.key}.txt`], commits: [commitOf(`${task.key}.txt`)] });
});

test("what its gates kept out does not land by a merge", async () => {
  const { night } = halfDoneNight();
  expect(await night.json("merge", "red", "unchecked", "rejected")).toMatchObject([
    { state: "failed", branch: "night" },
    { state: "held", branch: "night" },
    { state: "held", branch: "night", output: "Take out the ugly file." },
  ]);
});

test("the same map takes it on to a green branch, and redoes nothing", async () => {
  const { night, map } = halfDoneNight();
  const before = night.git("rev-parse", "night");
  expect(await night.run(...map)).toMatchObject({ code: 0, stderr: expect.stringContaining("10 landed, 1 unneeded") });

  const begun = ["crashed", "rejected", "unchecked", "working"];
  const rowIn = (prompt) => /Do (\w+)\./.exec(prompt)?.[1];
  const asked = night.prompts("author").map((prompt) => rowIn(prompt) ?? /could not be merged/.exec(prompt)?.[0]);
  expect(asked.sort()).toEqual([...begun, "later", "could not be merged"].sort());
  expect(night.prompts("critic").map(rowIn).sort()).toEqual([...begun, "later", "red"].sort());

  const files = [...begun, "later", "queued", "red", "unmerged"].map((row) => `${row}.txt`).sort();
  const added = night.git("rev-list", `${before}..night`).split("\n");
  expect(added.map((commit) => night.git("diff", "--name-only", `${commit}^!`)).sort()).toEqual(files);
  expect(night.git("rev-list", "--merges", "night")).toBe("");
  expect(night.files("night")).toEqual(["README", "landed.txt", "mended.txt", ...files].sort());
  for (const file of night.files("night").slice(1)) expect(night.git("show", `night:${file}`)).toBe("once");
  expect(night.files("main")).toEqual(["README"]);

  expect(readdirSync(night.cli.path("worktrees"))).toEqual([".gitignore"]);
  expect(traces(night.repo)).toEqual(["refs/heads/night"]);
});
