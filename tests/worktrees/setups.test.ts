import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { broodCommand, Cli } from "../support/cli.js";
import { commit, git, read, repository, traces, withSubmodule, write } from "../support/repository.js";
import { scratch, world } from "../support/world.js";

const isolated = (cwd: string) => ({ cwd, worktree: true, background: true });

test("a submodule that is checked out for the user is so for a child, with no need of its remote", async () => {
  const repo = withSubmodule();
  git(join(repo, "sub"), "remote", "set-url", "origin", "/nowhere");
  const { start } = await world({ worktree: { setup: "git submodule update --init" } });
  const [child, turn] = await start(isolated(repo));
  expect([read(turn.cwd, "sub/lib.txt"), git(turn.cwd, "status", "--short")]).toEqual(["lib\n", ""]);
  expect(git(join(turn.cwd, "sub"), "remote", "get-url", "origin")).toBe("/nowhere");
  turn.end();
  const { worktree, warnings } = await child.wait();
  expect([worktree, warnings, traces(repo), git(repo, "status", "--short")]).toEqual([undefined, undefined, [], ""]);
  expect(git(join(repo, "sub"), "rev-parse", "--show-toplevel")).toBe(join(repo, "sub"));
});

test("a required filter whose key is in the git directory works both ways in a child's worktree", async () => {
  const repo = repository();
  write(repo, { ".git/git-crypt/keys/default": "n-za-m" });
  const rot13 = 'key=$(cat "$(git rev-parse --git-dir)/git-crypt/keys/default") && tr a-z "$key"';
  for (const way of ["clean", "smudge"]) git(repo, "config", `filter.crypt.${way}`, rot13);
  git(repo, "config", "filter.crypt.required", "true");
  commit(repo, { ".gitattributes": "*.secret filter=crypt\n", "a.secret": "abc\n" });
  const [child, turn] = await (await world()).start(isolated(repo));
  expect(read(turn.cwd, "a.secret")).toBe("abc\n");
  write(turn.cwd, { "b.secret": "def\n" });
  turn.end();
  await child.wait();
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["b.secret"] });
  expect([read(repo, "b.secret"), git(repo, "show", "HEAD:b.secret")]).toEqual(["def\n", "qrs"]);
});

test("a child of a sparse, linked worktree has its cone, and files outside the cone are among its changes", async () => {
  const linked = join(scratch(), "linked");
  git(repository({ "in/a": "a\n", "out/b": "b\n", "out/c": "c\n" }), "worktree", "add", linked);
  git(linked, "sparse-checkout", "set", "in");
  const [child, turn] = await (await world()).start(isolated(linked));
  expect(["in/a", "out"].map((name) => existsSync(join(turn.cwd, name)))).toEqual([true, false]);
  write(turn.cwd, { "out/b": "B\n", "out/new": "new\n" });
  turn.end();
  await child.wait();
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["out/b", "out/new"] });
  expect(git(linked, "show", "HEAD:out/b", "HEAD:out/c", "HEAD:out/new")).toBe("B\nc\nnew");
});

test("another user's checkout works if it is listed in safe.directory", async () => {
  const [repo, user] = [repository(), scratch()];
  write(user, { config: `[safe]\ndirectory = ${repo}\nbareRepository = explicit\n` });
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(user, "config"));
  vi.stubEnv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  const [child, turn] = await (await world()).start(isolated(repo));
  write(turn.cwd, { "a.txt": "A\n" });
  turn.end();
  await child.wait();
  expect((await child.diff()).files).toHaveLength(1);
  expect([(await child.merge()).state, traces(repo)]).toEqual(["merged", []]);
});

test("after the repository is renamed, diff and merge work from the new place, and elsewhere say so", async () => {
  const [repo, renamed, home] = [withSubmodule(), join(scratch(), "renamed"), scratch()];
  const before = await world({ home });
  const [{ id }, turn] = await before.start(isolated(repo));
  write(turn.cwd, { "a.txt": "A\n" });
  turn.end();
  await (await before.brood.get(id)).wait();
  renameSync(repo, renamed);
  await expect((await before.brood.get(id)).diff()).rejects.toThrow(`run \`brood diff ${id}\` in its new place`);
  await before.brood.close();

  const moved = vi.spyOn(process, "cwd").mockReturnValue(renamed);
  onTestFinished(() => moved.mockRestore());
  const child = await (await world({ home })).brood.get(id);
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt"] });
  expect([read(renamed, "a.txt"), traces(renamed)]).toEqual(["A\n", []]);
});

test("after the repository is renamed, work that is discarded from the new place leaves no branch there", async () => {
  const [cli, repo] = [new Cli(), repository()];
  const { brood, start } = await world({ home: cli.home });
  const [child, turn] = await start(isolated(repo));
  write(turn.cwd, { "a.txt": "A\n" });
  turn.end();
  await child.wait();
  await brood.close();
  const renamed = cli.path("renamed");
  renameSync(repo, renamed);
  const there = ["sh", "-c", 'cd renamed && exec "$@"', "sh", ...broodCommand];
  await cli.startProgram([...there, "prune", "--discard", child.id]).done;
  expect(traces(renamed)).toEqual([]);
});
