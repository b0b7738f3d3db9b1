import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { commit, git, read, repository, traces, write } from "../support/repository.js";
import { world } from "../support/world.js";

/** Its agent writes the file that its prompt names, and answers with what a.txt holds. */
async function writers() {
  const writer = defineAgent(async (turn) => {
    if (turn.text.endsWith(".txt")) write(turn.cwd, { [turn.text]: "new\n" });
    return read(turn.cwd, "a.txt");
  });
  const repo = repository();
  const { brood } = await world({ agents: { writer } });
  const spawn = (prompt, options) => brood.spawn({ agent: "writer", prompt, cwd: repo, ...options });
  const run = async (prompt, options) => (await spawn(prompt, options)).wait();
  return { brood, repo, spawn, run };
}

test("a base that is given holds though the branch to land on has moved, and only the child's work lands", async () => {
  const { repo, run, spawn } = await writers();
  commit(repo, { "a.txt": "later\n" });
  expect(await run("c.txt", { base: "HEAD~1", merge: true })).toMatchObject({
    text: "a\n",
    merge: { files: ["c.txt"] },
  });
  expect([read(repo, "a.txt"), traces(repo)]).toEqual(["later\n", []]);
  for (const base of ["nowhere", "--all", "^HEAD"])
    await expect(spawn("c.txt", { base })).rejects.toThrow("names no commit");
});

test("a child as base means its work as it stands, and once merged its commit", async () => {
  const { brood, repo, run, spawn } = await writers();
  const first = await run("a.txt", { name: "first", branch: "first" });
  const second = await run("c.txt", { base: "first" });
  expect(second.text).toBe("new\n");
  const [merge] = await brood.merge([first.child]);
  commit(repo, { "d.txt": "d\n" });
  const { worktree } = await run("e.txt", { base: first.child });
  expect([git(worktree.path, "rev-parse", "HEAD"), existsSync(join(worktree.path, "d.txt"))]).toEqual([
    merge.commit,
    false,
  ]);
  expect(await brood.merge([second.child])).toMatchObject([{ files: ["c.txt"] }]);
  const other = repository({ "z.txt": "z\n" });
  await expect(spawn("c.txt", { base: first.child, cwd: other })).rejects.toThrow("not in this repository");
});

test("a branch that is not free is refused, unless a job's key finds the child that has it", async () => {
  const { run, spawn } = await writers();
  const options = { branch: "fix/one", job: "night", key: "one" };
  const { child, worktree } = await run("c.txt", options);
  expect(git(worktree.path, "branch", "--show-current")).toBe("fix/one");
  expect((await spawn("c.txt", options)).id).toBe(child);
  await expect(spawn("c.txt", { ...options, key: "two" })).rejects.toThrow("fix/one exists already");
  for (const branch of ["main", "Main", "fix", "main/x", "brood", "a b", "-D"])
    await expect(spawn("c.txt", { branch })).rejects.toMatchObject({ code: "usage" });
  await expect(spawn("c.txt", { branch: "x", merge: true, into: "x" })).rejects.toThrow("the one to land on");
});

test("a branch that the user makes under a name that a child once had is neither adopted nor deleted", async () => {
  const { brood, repo, spawn } = await writers();
  const child = await spawn("nothing", { branch: "mine" });
  await child.wait();
  git(repo, "branch", "mine");
  await child.send("c.txt");
  expect((await child.wait()).error.message).toContain("the branch mine exists already");
  await brood.prune({ discard: [child.id] });
  expect(traces(repo)).toEqual(["refs/heads/mine"]);
});
