import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commit, git, read, repository, traces, write } from "../support/repository.js";
import { scratch, world } from "../support/world.js";

const isolated = (cwd: string) => ({ cwd, worktree: true, background: true });

test("a child works in the same subfolder of its worktree, which goes with the run if it is unchanged", async () => {
  const repo = repository({ "app/a.txt": "a\n" });
  const { start, home } = await world();
  const [child, turn] = await start({ cwd: join(repo, "app"), worktree: true });
  expect(turn.cwd).toBe(join(home, "worktrees", child.id, "app"));
  expect(read(turn.cwd, "a.txt")).toBe("a\n");
  turn.end();
  const report = await child.wait();
  expect([report.worktree, report.warnings, existsSync(turn.cwd), traces(repo)]).toEqual([
    undefined,
    undefined,
    false,
    [],
  ]);
});

test("a changed worktree is kept and named, and a resumed child has it back", async () => {
  const repo = repository();
  const { start, turnOf } = await world();
  const [child, turn] = await start(isolated(repo));
  write(turn.cwd, { "new.txt": "new\n" });
  turn.end();
  expect((await child.wait()).worktree).toEqual({ path: turn.cwd, branch: `brood/${child.id}` });
  expect(existsSync(join(repo, "new.txt"))).toBe(false);
  await child.send("more");
  expect(read((await turnOf(child)).cwd, "new.txt")).toBe("new\n");
});

test("when git status fails in a worktree with changes, it is kept and its path is reported", async () => {
  const repo = repository();
  const { start } = await world();
  const [child, turn] = await start(isolated(repo));
  write(turn.cwd, { "a.txt": "precious\n" });
  write(repo, { [`.git/worktrees/${child.id}/index`]: "broken" });
  turn.end();
  expect(await child.wait()).toMatchObject({
    state: "completed",
    worktree: { path: turn.cwd },
    warnings: [expect.stringContaining("git status failed")],
  });
  expect(await child.merge()).toMatchObject({ state: "refused" });
  expect(read(turn.cwd, "a.txt")).toBe("precious\n");
});

test("a worktree that lost its .git is not taken for the repository that the home is in", async () => {
  const repo = repository();
  const { start } = await world({ home: join(repo, "state") });
  const [child, turn] = await start(isolated(repo));
  rmSync(join(turn.cwd, ".git"));
  turn.end();
  expect((await child.wait()).worktree?.path).toBe(turn.cwd);
});

test("commits on the branch survive the folder's deletion", async () => {
  const { start, turnOf } = await world();
  const [child, turn] = await start(isolated(repository()));
  commit(turn.cwd, { "a.txt": "committed\n" });
  turn.end();
  await child.wait();
  rmSync(turn.cwd, { recursive: true });
  expect((await child.diff()).files).toEqual([{ path: "a.txt", added: 1, removed: 1 }]);
  await child.send("more");
  expect(read((await turnOf(child)).cwd, "a.txt")).toBe("committed\n");
});

test("outside a repository, or with no commit, the spawn is refused", async () => {
  const { brood } = await world();
  const cwd = scratch();
  await expect(brood.spawn({ prompt: "go", ...isolated(cwd) })).rejects.toThrow(/needs a git repository.*not in one/);
  git(cwd, "init");
  await expect(brood.spawn({ prompt: "go", ...isolated(cwd) })).rejects.toThrow(/has no commit yet/);
  expect(await brood.list({ all: true })).toEqual([]);
});

test("what is copied in and what the setup makes is there, and is not the child's work", async () => {
  const repo = repository({ ".gitignore": ".env\nother\n", ".worktreeinclude": ".env\ndraft\n", lock: "1\n" });
  write(repo, { "app/.env": "KEY=1\n", other: "", draft: "" });
  const { start, turnOf } = await world({ worktree: { setup: "echo 2 > lock; cp app/.env made" } });
  const [child, first] = await start(isolated(repo));
  expect(read(first.cwd, "made")).toBe("KEY=1\n");
  expect(["other", "draft"].filter((name) => existsSync(join(first.cwd, name)))).toEqual([]);
  first.end();
  expect((await child.wait()).worktree).toBeUndefined();

  await child.send("more");
  const second = await turnOf(child);
  commit(second.cwd, { "own.txt": "own\n" });
  second.end();
  await child.wait();
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["own.txt"] });
  expect([read(repo, "lock"), traces(repo)]).toEqual(["1\n", []]);
});

test("a failed setup fails the run as launch with the end of its output, and leaves nothing", async () => {
  const repo = repository();
  const { brood } = await world({ worktree: { setup: "touch half; seq 5000; echo no such package; exit 3" } });
  const report = await (await brood.spawn({ prompt: "go", ...isolated(repo) })).wait();
  expect(report.error).toMatchObject({
    kind: "launch",
    message: expect.stringMatching(/code 3.*5000 no such package$/),
  });
  expect([report.worktree, traces(repo)]).toEqual([undefined, []]);
});

test("a cancel ends the setup, and leaves nothing", async () => {
  const repo = repository();
  const { brood, home } = await world({ worktree: { setup: "touch begun; sleep 600" } });
  const child = await brood.spawn({ prompt: "go", ...isolated(repo) });
  await expect.poll(() => existsSync(join(home, "worktrees", child.id, "begun"))).toBe(true);
  await child.cancel();
  expect([(await child.wait()).worktree, traces(repo)]).toEqual([undefined, []]);
});

test("a worktree stays under a live child of its owner, and comes back for one that is resumed", async () => {
  const repo = repository();
  const { start, turnOf } = await world();
  const [owner, turn] = await start(isolated(repo));
  const [, guestTurn] = await start({ background: true, name: "guest" }, turn);
  expect(guestTurn.cwd).toBe(turn.cwd);
  await owner.cancel();
  expect(await owner.merge()).toMatchObject({ state: "refused", reason: expect.stringContaining(guestTurn.id) });
  guestTurn.end();
  await expect.poll(() => traces(repo)).toEqual([]);

  await owner.send("again");
  const tools = (await turnOf(owner)).tools();
  await tools.cancel_agent.execute({ id: "guest" }, {});
  await tools.send_message.execute({ to: "guest", message: "again" }, {});
  expect(read((await turnOf(guestTurn)).cwd, "a.txt")).toBe("a\n");
  await owner.cancel({ tree: true });
  expect([(await owner.wait()).worktree, traces(repo)]).toEqual([undefined, []]);
});

test("a child's edits to its copy of the settings do not count, and its own worktree child reports to it", async () => {
  const repo = repository();
  const { start, turnOf, brood } = await world();
  const [, turn] = await start(isolated(repo));
  write(turn.cwd, { ".brood/config.json": "not JSON", ".brood/setup.sh": "" });
  const result = turn.tools().spawn_agent.execute({ prompt: "edit", name: "inner", isolation: "worktree" }, {});
  await expect.poll(() => brood.list()).toHaveLength(2);
  const inner = await brood.get("inner");
  const innerTurn = await turnOf(inner);
  write(innerTurn.cwd, { "a.txt": "inner\n" });
  innerTurn.end();
  expect(await result).toContain(`in the worktree ${innerTurn.cwd}`);
  expect(await result).toContain("without what is uncommitted: .brood/setup.sh.");
  await inner.merge();
  expect([read(turn.cwd, "a.txt"), read(repo, "a.txt")]).toEqual(["inner\n", "a\n"]);
});

test("GIT_DIR in the caller's environment leads nothing astray", async () => {
  const [repo, other] = [repository(), repository()];
  vi.stubEnv("GIT_DIR", join(other, ".git"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const { start } = await world({ worktree: { setup: "git rev-parse --absolute-git-dir > where" } });
  const [child, turn] = await start(isolated(repo));
  expect([read(turn.cwd, "where"), traces(other)]).toEqual([`${repo}/.git/worktrees/${child.id}\n`, []]);
});

test("work is not merged into a checkout that is on no branch", async () => {
  const repo = repository();
  git(repo, "checkout", "--quiet", "--detach");
  const { start } = await world();
  const [child, turn] = await start(isolated(repo));
  write(turn.cwd, { "new.txt": "new\n" });
  turn.end();
  await child.wait();
  expect(await child.merge()).toMatchObject({ state: "refused", reason: expect.stringContaining("no branch") });
  expect(read(turn.cwd, "new.txt")).toBe("new\n");
});

test("commits on a branch that the child has left are still reported", async () => {
  const { start } = await world();
  const [child, turn] = await start(isolated(repository()));
  commit(turn.cwd, { "new.txt": "new\n" });
  git(turn.cwd, "checkout", "--quiet", "--detach", "HEAD^");
  turn.end();
  expect((await child.wait()).worktree?.branch).toBe(`brood/${child.id}`);
});

test("a setup that fails uses up no fallback", async () => {
  const { brood } = await world({ worktree: { setup: "exit 1" } });
  const child = await brood.spawn({ ...isolated(repository()), prompt: "x", fallback: ["puppet:other"] });
  expect(await child.wait()).toMatchObject({ error: { kind: "launch" } });
  expect(await child.show()).not.toHaveProperty("model");
});
