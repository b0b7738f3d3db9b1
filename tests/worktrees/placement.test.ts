import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { commit, git, read, repository, traces, write } from "../support/repository.js";
import { readLog, scratch, world } from "../support/world.js";

const isolated = (cwd: string) => ({ cwd, worktree: true, background: true });

test("a child in a worktree is told where it is and what it shares, apart from its prompt", async () => {
  const repo = repository();
  const { start } = await world();
  const [, turn] = await start(isolated(repo));
  expect(turn.text).toBe("work");
  for (const fact of [turn.cwd, repo, "stash", "hooks"]) expect(turn.instructions).toContain(fact);
  expect((await start({ background: true }))[1].instructions).toBe("");
});

test("a child that is given a parent works in that parent's worktree", async () => {
  const { start } = await world();
  const [parent, turn] = await start(isolated(repository()));
  const [, guest] = await start({ parent: parent.id, background: true });
  expect([guest.cwd, guest.instructions]).toEqual([turn.cwd, turn.instructions]);
});

test("a fork starts from its source's work as it stands, in a worktree that is kept only if it adds to that", async () => {
  const repo = repository();
  const { start, turnOf } = await world({ worktree: { setup: "cp b.txt made" } });
  const [source, turn] = await start(isolated(repo));
  commit(turn.cwd, { "a.txt": "committed\n" });
  write(turn.cwd, { "b.txt": "edited\n", "new.txt": "new\n" });
  const status = git(turn.cwd, "status", "--short");
  const [fork, first] = await start({ fork: source.id, background: true });
  expect(["a.txt", "made", "new.txt"].map((name) => read(first.cwd, name))).toEqual([
    "committed\n",
    "edited\n",
    "new\n",
  ]);
  first.end();
  expect([(await fork.wait()).worktree, git(turn.cwd, "status", "--short")]).toEqual([undefined, status]);

  await fork.send("more");
  const second = await turnOf(fork);
  write(second.cwd, { "fork.txt": "" });
  second.end();
  await fork.wait();
  expect(await fork.merge()).toMatchObject({ state: "merged", files: ["a.txt", "b.txt", "fork.txt", "new.txt"] });
  expect(existsSync(join(turn.cwd, "fork.txt"))).toBe(false);
});

test("a fork that is merged after its source brings its edits to that work, and its deletions from it", async () => {
  const repo = repository();
  const { start } = await world();
  const [source, first] = await start(isolated(repo));
  commit(first.cwd, { "b.txt": "committed\n" });
  write(first.cwd, { "a.txt": "draft\n", "scrap.txt": "scrap\n" });
  first.end();
  await source.wait();
  const [fork, second] = await start({ fork: source.id, background: true });
  write(second.cwd, { "a.txt": "final\n" });
  rmSync(join(second.cwd, "scrap.txt"));
  second.end();
  await fork.wait();
  await source.merge();
  expect(await fork.merge()).toMatchObject({ state: "merged", files: ["a.txt", "scrap.txt"] });
  expect([read(repo, "a.txt"), git(repo, "ls-files")]).toEqual(["final\n", "a.txt\nb.txt"]);
});

test("a fallback is refused if its definition asks for a worktree that the child does not have", async () => {
  const cwd = repository({ ".brood/agents/apart.md": "---\nagent: one\nisolation: worktree\n---\nWork.\n" });
  const spent = scriptedAgent({ turns: [{ steps: [{ error: { code: -32603, message: "Usage limit reached" } }] }] });
  const { brood } = await world({ agents: { spent, one: scriptedAgent({ turns: [{ steps: [{ say: "ok" }] }] }) } });
  const warned = async (worktree: boolean) => {
    const child = await brood.spawn({ agent: "spent", fallback: ["apart"], prompt: "go", cwd, worktree });
    return (await child.wait()).warnings?.slice(1);
  };
  await expect(warned(false)).rejects.toThrow(/^apart is defined with "isolation: worktree"/);
  expect(await warned(true)).toEqual([]);
});

test("a definition's isolation is honoured, and outside a repository its child is refused", async () => {
  const files = {
    ".brood/agents/apart.md": "---\nagent: one\nisolation: worktree\nmaxTurns: 3\ncolor: red\n---\nWork.\n",
  };
  const [repo, plain, log] = [repository(files), scratch(), join(scratch(), "log")];
  write(plain, files);
  const { brood, home } = await world({ agents: { one: scriptedAgent({ log, turns: [{ steps: [{ say: "ok" }] }] }) } });
  const run = async (cwd: string) => (await brood.spawn({ agent: "apart", prompt: "go", cwd })).wait();
  const inside = await run(repo);
  expect(readLog(log).sent("session/new")[0].cwd).toBe(join(home, "worktrees", inside.child));
  expect([inside.warnings, traces(repo)]).toEqual([undefined, []]);
  await expect(run(plain)).rejects.toThrow("in a git repository");
});
