import { existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.js";
import { commit, git, read, repository, withSubmodule, write } from "../support/repository.js";
import { world } from "../support/world.js";

async function worked(repo: string, work: (cwd: string) => void, settings = {}) {
  const { start, brood } = await world(settings);
  const [child, turn] = await start({ cwd: repo, worktree: true, background: true });
  work(turn.cwd);
  turn.end();
  const report = await child.wait();
  return { brood, child, report, path: turn.cwd, said: report.warnings?.join("\n") };
}

function commitAndLeave(cwd: string, ...where: string[]): void {
  git(cwd, "switch", ...where);
  commit(cwd, { "side.txt": "side\n" });
  git(cwd, "checkout", "-");
}

test.for<[string, string, (cwd: string) => void]>([
  ["an edit in a submodule", "sub/lib.txt", (cwd) => write(cwd, { "sub/lib.txt": "edited\n" })],
  ["a commit that it left in a submodule", "(sub)", (cwd) => commitAndLeave(join(cwd, "sub"), "-c", "side")],
  ["an ignored file in a submodule", "sub/run.log", (cwd) => write(cwd, { "sub/run.log": "found\n" })],
  ["an ignored file", "run.log", (cwd) => write(cwd, { "run.log": "found\n" })],
  ["a repository in a tracked folder", "app/.git", (cwd) => repository({}, join(cwd, "app"))],
])("a worktree whose only work is %s is named, and outlasts a merge", async ([, name, work]) => {
  const { child, report, path, said } = await worked(withSubmodule(), work);
  expect([report.worktree?.path, said]).toEqual([path, expect.stringContaining(name)]);
  expect(JSON.stringify(await child.merge())).toContain(name);
  expect(existsSync(path)).toBe(true);
});

test("packages and caches go without a word, and do not keep a worktree as a build's output does", async () => {
  const repo = repository({ ".gitignore": "node_modules\n*.pyc\n__pycache__\ndist\n" });
  const caches = { "node_modules/x/index.js": "", "app/__pycache__/a.pyc": "" };
  const tested = await worked(repo, (cwd) => write(cwd, caches));
  expect([tested.report.worktree, existsSync(tested.path)]).toEqual([undefined, false]);
  expect(tested.report.warnings ?? []).toEqual([]);
  const built = await worked(repo, (cwd) => write(cwd, { ...caches, "dist/app.js": "built" }));
  expect(read(built.path, "dist/app.js")).toBe("built");
});

// Other systems refuse such a name.
test.runIf(process.platform === "linux")(
  "an ignored file whose name is not UTF-8 does not stop a merge from removing the worktree",
  async () => {
    const { child, path } = await worked(repository({ ".gitignore": "*.log\n" }), (cwd) => {
      write(cwd, { "a.txt": "A\n" });
      writeFileSync(Buffer.concat([Buffer.from(`${cwd}/`), Buffer.from("café.log", "latin1")]), "");
    });
    const merge = await child.merge();
    expect(merge).toMatchObject({ state: "merged", warnings: [expect.stringContaining(".log. They")] });
    expect(readdirSync(/They are in (.*) until/.exec(merge.warnings[0])[1], "latin1")).toEqual(["café.log"]);
    expect(existsSync(path)).toBe(false);
  },
);

test("prune keeps a worktree whose only work is an ignored file, until it is discarded", async () => {
  const [cli, repo] = [new Cli(), repository({ ".gitignore": "*.log\n" })];
  const { brood, child, path } = await worked(repo, (cwd) => write(cwd, { "run.log": "found\n" }), { home: cli.home });
  await brood.close();
  const kept = { why: "unmerged", detail: expect.stringContaining("run.log") };
  expect([await cli.json("prune", "--older-than", "0"), read(path, "run.log")]).toMatchObject([[kept], "found\n"]);
  await cli.run("prune", "--discard", child.id);
  expect(existsSync(path)).toBe(false);
});

test("a file in a submodule that is not checked out keeps the worktree, and a merge is refused", async () => {
  const repo = withSubmodule();
  git(repo, "submodule", "deinit", "sub");
  const { child, path, said } = await worked(repo, (cwd) => write(cwd, { "sub/new.txt": "new\n", "a.txt": "A\n" }));
  expect(said).toContain("sub/new.txt");
  expect(await child.merge()).toMatchObject({ state: "refused", reason: expect.stringContaining("sub/new.txt") });
  expect(read(path, "sub/new.txt")).toBe("new\n");
});

test("a merge names the ignored files that the child wrote, and not those that the setup did", async () => {
  const work = (cwd: string) => write(cwd, { "a.txt": "A\n", "run.log": "", "edited.log": "more" });
  const setup = "touch given.log edited.log";
  const { child, said } = await worked(repository({ ".gitignore": "*.log\n" }), work, { worktree: { setup } });
  const named = expect.stringContaining(": edited.log, run.log.");
  expect(said).toEqual(named);
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt"], warnings: [named] });
});

test("edits to files that git was told to overlook are merged", async () => {
  const repo = repository();
  const { child } = await worked(repo, (cwd) => {
    git(cwd, "update-index", "--assume-unchanged", "a.txt");
    git(cwd, "update-index", "--skip-worktree", "b.txt");
    write(cwd, { "a.txt": "A\n", "b.txt": "B\n" });
  });
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt", "b.txt"] });
});

test("edits are merged in a repository whose git is set to overlook every file", async () => {
  const repo = repository();
  git(repo, "config", "core.ignoreStat", "true");
  const { child } = await worked(repo, (cwd) => {
    write(cwd, { "b.txt": "staged\n" });
    git(cwd, "add", "b.txt");
    write(cwd, { "a.txt": "edited\n", "b.txt": "edited again\n", "new.txt": "new\n" });
  });
  expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt", "b.txt", "new.txt"] });
  expect(read(repo, "b.txt")).toBe("edited again\n");
});

test.for(["--assume-unchanged", "--skip-worktree"])(
  "an edit to a file with %s is merged even if the index has the file's size and time",
  async (flag) => {
    const repo = repository();
    git(repo, "config", "core.checkStat", "minimal");
    git(repo, "config", "core.trustctime", "false");
    const { child } = await worked(repo, (cwd) => {
      const backdate = () => utimesSync(join(cwd, "a.txt"), 1000, 1000);
      backdate();
      git(cwd, "update-index", "--refresh");
      git(cwd, "update-index", flag, "a.txt");
      write(cwd, { "a.txt": read(cwd, "a.txt").toUpperCase() });
      backdate();
    });
    expect(await child.merge()).toMatchObject({ state: "merged", files: ["a.txt"] });
  },
);

test("a stash, and commits left on another branch or on none, are named and outlast the worktree", async () => {
  const repo = repository();
  write(repo, { "a.txt": "the user's\n" });
  git(repo, "stash");
  const { child, report } = await worked(repo, (cwd) => {
    commitAndLeave(cwd, "-c", "side");
    git(cwd, "switch", "--detach");
    commit(cwd, { "loose.txt": "loose\n" });
    git(cwd, "checkout", "-");
    write(cwd, { "a.txt": "stashed\n" });
    git(cwd, "stash");
  });
  const saved = git(repo, "branch", "--list", "--format=%(refname:short)", `brood/${child.id}-*`);
  expect([report.worktree, git(repo, "show", `${saved}:loose.txt`)]).toEqual([undefined, "loose"]);
  expect(report.warnings).toEqual([
    expect.stringContaining(`on the branch ${saved}.`),
    expect.stringContaining("on the branch side."),
    expect.stringContaining(`: \`git stash show -p ${git(repo, "rev-parse", "--short", "stash")}\`.`),
  ]);
});
