import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineAgent, openSupervisor } from "../../../src/index.js";
import { inBubblewrap } from "../../../src/system/bubblewrap.js";
import { runGuarded } from "../../../src/system/guard.js";
import type { StartOptions } from "../../../src/system/launch.js";
import { type Step, scriptedAgent } from "../../../src/testing/index.js";
import { broodCommand, Cli } from "../../support/cli.js";
import { commit, git, keepRefsInFiles, read, repository, write } from "../../support/repository.js";
import { scratch } from "../../support/world.js";

const GIT = "git -c user.name=Tess -c user.email=tess@localhost";

/** Where all branches share one table, a child cannot commit. */
const COMMIT = process.env.TEST_REF_FORMAT === "reftable" ? [] : ["commit"];

/** Says the names of the commands that succeed. */
function attempts(commands: Record<string, string>): Step {
  const lines = Object.entries(commands).map(([name, command]) => `(${command}) >/dev/null 2>&1 && echo ${name}`);
  return { run: ["sh", "-c", `${lines.join("\n")}\n:`], say: true };
}

/** A user with a dummy key and a repository, whose agents each have one list of steps. */
async function setUp(agents: Record<string, Step[]>, settings: object = {}) {
  const user = scratch();
  write(user, { ".ssh/key": "dummy", "private.txt": "dummy", "public.txt": "plain" });
  vi.stubEnv("HOME", user);
  onTestFinished(() => void vi.unstubAllEnvs());
  const cwd = join(user, "project");
  mkdirSync(cwd);
  repository(undefined, cwd);
  const scripted = Object.entries(agents).map(([name, steps]) => [name, scriptedAgent({ turns: [{ steps }] })]);
  const sandbox = { enabled: true, write: ["~/cache"], hide: ["~/private.txt", ".env"] };
  vi.stubEnv("SSH_AUTH_SOCK", join(user, "agent"));
  const brood = await openSupervisor({
    home: join(user, "brood"),
    agents: Object.fromEntries(scripted),
    defaultAgent: Object.keys(agents)[0],
    sandbox,
    ...settings,
  });
  onTestFinished(() => brood.close());
  const run = async (options: object = {}) => (await brood.spawn({ prompt: "go", cwd, ...options })).wait();
  return { user, cwd, brood, run };
}

const lines = ({ text }: { text: string }): string[] => text.split("\n").filter(Boolean);

test("a child writes its directory, /tmp and the settings' paths, reads no secret, and leaves git as it was", async () => {
  const elsewhere = scratch();
  const { run, cwd, user } = await setUp({
    worker: [
      attempts({
        edit: "echo new > a.txt",
        commit: `${GIT} commit -am Edit`,
        temporary: 'touch "$TMPDIR/x"',
        granted: "touch ~/cache/x",
        plain: "cat ~/public.txt",
        outside: "touch ~/x",
        key: "cat ~/.ssh/key",
        hidden: "cat ~/private.txt",
        store: 'cat "$BROOD_HOME/brood.db"',
        others: `ls /tmp | grep ${elsewhere.split("/").at(-1)}`,
        hook: "touch .git/hooks/pre-commit",
        config: "git config core.pager x",
        common: "echo x > .git/commondir",
        swap: "mv .git .old",
        settings: "mkdir -p .claude && touch .claude/settings.json",
      }),
    ],
  });
  const report = await run();
  expect(lines(report)).toEqual(["edit", ...COMMIT, "temporary", "granted", "plain"]);
  expect(report.warnings ?? []).toEqual([]);
  expect(existsSync(join(user, "cache/x"))).toBe(true);
  expect(readdirSync(cwd).sort()).toEqual([".git", "a.txt", "b.txt"]);
  expect(readdirSync(join(cwd, ".git")).join()).not.toMatch(/commondir|worktree|modules/);
});

test("the user can commit in the checkout that a child is working in", async () => {
  const { brood, cwd } = await setUp({
    worker: [attempts({ ran: "touch began; until [ -e go ]; do sleep 0.01; done" })],
  });
  const child = await brood.spawn({ prompt: "go", cwd });
  await expect.poll(() => existsSync(join(cwd, "began"))).toBe(true);
  commit(cwd, { go: "" });
  expect(lines(await child.wait())).toEqual(["ran"]);
});

test("a protected file that it made in a worktree is moved out even if the supervisor is killed", async () => {
  const cli = new Cli("home");
  const cwd = cli.path("project");
  for (const folder of [cli.home, cwd]) mkdirSync(folder);
  repository(undefined, cwd);
  cli.agents({ a: [attempts({ made: "echo {} > .mcp.json" }), { hold: true }] });
  const running = cli.start(["run", "--no-daemon", "--sandbox", "--worktree", "go"], { cwd });
  const made = (folder: string) =>
    existsSync(join(cli.home, folder)) &&
    readdirSync(join(cli.home, folder), { recursive: true }).join().includes(".mcp.json");
  await expect.poll(() => made("worktrees")).toBe(true);
  running.process.kill("SIGKILL");
  await running.done;
  await (await openSupervisor({ home: cli.home })).close();
  expect([made("worktrees"), made("results")]).toEqual([false, true]);
});

test("in the user's own folder, it leaves nothing for a shell to run", async () => {
  const { run, user } = await setUp({
    worker: [attempts({ plain: "touch x", bash: "echo x >> .bashrc", zsh: "echo x > .zshrc" })],
  });
  write(user, { ".bashrc": "" });
  expect(lines(await run({ cwd: user }))).toEqual(["plain", "zsh"]);
  expect(existsSync(join(user, ".zshrc"))).toBe(false);
});

test("settings that no mount can hold are moved aside, and a link is put back", async () => {
  const { run, cwd } = await setUp({
    worker: [attempts({ file: "echo {} > .mcp.json", target: "touch shared/x", link: "rm .claude && mkdir .claude" })],
  });
  mkdirSync(join(cwd, "shared"));
  symlinkSync("shared", join(cwd, ".claude"));
  const report = await run();
  expect(lines(report)).toEqual(["file", "link"]);
  expect(report.warnings?.join()).toMatch(/\.mcp\.json appeared.*\.claude appeared/);
  expect([existsSync(join(cwd, ".mcp.json")), readlinkSync(join(cwd, ".claude"))]).toEqual([false, "shared"]);
});

test("in a worktree it commits on its own branch only, and its setup, check and merge check are confined", async () => {
  const confined = "! touch ~/x && ! cat ~/.ssh/key && touch /tmp/x";
  const { run, cwd } = await setUp(
    {
      worker: [
        attempts({
          commit: `echo new > a.txt && ${GIT} commit -am Edit`,
          branch: "git update-ref refs/heads/main HEAD",
          source: "touch ~/project/x",
          copied: "test -e .env",
          hidden: "cat .env",
          tie: "echo x > .git",
          common: 'echo x > "$(git rev-parse --git-dir)/commondir"',
          hooks: "touch hooks/pre-commit",
        }),
      ],
    },
    { worktree: { setup: confined }, merge: { check: confined } },
  );
  commit(cwd, { "hooks/README": "", ".gitignore": ".env", ".worktreeinclude": ".env" });
  write(cwd, { ".env": "dummy" });
  for (const setting of ["core.hooksPath hooks", "user.name Tess", "user.email tess@localhost"]) {
    git(cwd, "config", ...setting.split(" "));
  }
  const report = await run({ worktree: true, check: confined, merge: true });
  expect(report).toMatchObject({ state: "completed", text: `${[...COMMIT, "copied"].join("\n")}\n` });
  expect(read(cwd, "a.txt")).toBe("new\n");
});

test("in a worktree it is told whether it can commit, and its work lands either way", async () => {
  const { run, cwd } = await setUp({
    worker: [
      attempts({
        commit: `echo new > a.txt && git add a.txt && ${GIT} commit -m Edit`,
        removed: "git update-ref -d refs/heads/other",
        table: 'touch "$(git rev-parse --git-common-dir)/reftable/x"',
      }),
      { echo: true },
    ],
  });
  git(cwd, "branch", "other");
  const report = await run({ merge: true });
  expect(lines(report).filter((line) => /^(commit|removed|table)$/.test(line))).toEqual(COMMIT);
  expect(report.text.includes("You cannot commit here")).toBe(COMMIT.length === 0);
  expect(read(cwd, "a.txt")).toBe("new\n");
});

test("in a worktree it can still commit after the refs were packed, and leaves no link for a reflog", async () => {
  const reflog = '"$(git rev-parse --git-common-dir)/logs/$(git symbolic-ref HEAD)"';
  const { brood, cwd, user } = await setUp({
    worker: [
      attempts({ started: "touch ~/cache/started; until [ -e ~/cache/packed ]; do sleep 0.01; done" }),
      attempts({ commit: `echo new > a.txt && ${GIT} commit -am Edit`, link: `ln -sf ~/public.txt ${reflog}` }),
    ],
  });
  // Only refs that are files are packed, and have a file for a reflog.
  keepRefsInFiles(cwd);
  const child = await brood.spawn({ prompt: "go", cwd, worktree: true });
  await expect.poll(() => existsSync(join(user, "cache/started"))).toBe(true);
  git(cwd, "pack-refs", "--all");
  write(user, { "cache/packed": "" });
  const report = await child.wait();
  expect(lines(report)).toEqual(["started", "commit", "link"]);
  git(cwd, "update-ref", `refs/heads/${report.worktree?.branch}`, "main");
  expect(read(user, "public.txt")).toBe("plain");
  expect(readdirSync(join(cwd, ".git/refs/heads/brood")).join()).not.toContain(".lock");
});

test("a path that becomes a link before it is mounted opens nothing, and no descriptor is left to the process", async () => {
  const top = scratch();
  write(top, { "granted/file": "", "other/file": "" });
  const path = join(top, "granted");
  const confined = (script: string) =>
    inBubblewrap({ command: ["sh", "-c", script], cwd: top, env: process.env }, [{ kind: "writable", path }]);
  const output = (start: StartOptions) => runGuarded(start, "", new AbortController().signal);
  expect((await output(confined("test -e /proc/self/fd/3 || echo closed"))).stdout).toBe("closed\n");

  const start = confined("touch granted/x other/x");
  renameSync(path, join(top, "moved"));
  symlinkSync("other", path);
  await output(start);
  expect(readdirSync(join(top, "other"))).toEqual(["file"]);
  expect(() => confined(":")).toThrow("has become a link");
});

test("its descendants are sandboxed, whether a tool or brood starts them", async () => {
  const { run, brood } = await setUp(
    {
      lead: [
        { call: "spawn_agent", args: { prompt: "go", subagent_type: "worker", isolation: "worktree" }, say: true },
        { run: [...broodCommand, "run", "--agent", "worker", "go"], say: true },
      ],
      worker: [attempts({ WROTE: "touch x", LEFT: "touch ~/x" })],
    },
    { sandbox: {} },
  );
  const report = await run({ sandbox: true });
  expect(report.text.match(/WROTE|LEFT/g)).toEqual(["WROTE", "WROTE"]);
  expect((await brood.list({ all: true })).map(({ sandbox }) => sandbox)).toEqual([true, true, true]);
});

test("a socket that a variable names is out of its reach, even beside its directory", async () => {
  const { run, user } = await setUp({ worker: [attempts({ socket: 'test -S "$SSH_AUTH_SOCK"', ran: "true" })] });
  const server = createServer().listen(join(user, "agent"));
  onTestFinished(() => void server.close());
  expect(lines(await run())).toEqual(["ran"]);
});

test("an agent starts whose program on the PATH is a link into another temporary folder", async () => {
  const [bin, elsewhere] = [scratch(), scratch()];
  const { command, env } = scriptedAgent({ turns: [{ steps: [{ say: "Here." }] }] });
  writeFileSync(join(elsewhere, "agent"), `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")}`, {
    mode: 0o755,
  });
  symlinkSync(join(elsewhere, "agent"), join(bin, "linked-agent"));
  const linked = { command: ["linked-agent"], env: { ...env, PATH: `${bin}:${process.env.PATH}` } };
  const { brood, cwd } = await setUp({ linked: [] }, { agents: { linked } });
  expect(await brood.run({ prompt: "go", cwd })).toMatchObject({ state: "completed", text: "Here." });
});

test("a process that left its session and wiped its environment ends with the run", async () => {
  const hold = "(setsid env -i flock lock sh -c 'touch held; exec sleep 60' >/dev/null 2>&1 &)";
  const { run, cwd } = await setUp({ worker: [attempts({ hold: `${hold}; until [ -e held ]; do sleep 0.01; done` })] });
  const report = await run();
  expect(lines(report)).toEqual(["hold"]);
  expect(report.warnings).toEqual([expect.stringMatching(/^What it left running was ended with the run: .*sleep 60/)]);
  execFileSync("flock", ["--nonblock", "lock", "true"], { cwd });
});

test("what a sandbox cannot hold is refused, and a root can do without one", async () => {
  const { run, user } = await setUp({ worker: [attempts({ outside: "touch ~/x" })] });
  await expect(run({ keepAlive: "1m" })).rejects.toThrow("Leave out --keep-alive");
  await expect(run({ cwd: join(user, ".ssh") })).rejects.toThrow("A sandbox hides");
  expect(lines(await run({ sandbox: false }))).toEqual(["outside"]);
});

test("a function runs under the setting, and neither has a sandbox nor hands over across one", async () => {
  const quota = { error: { code: -32603, message: "Usage limit reached" } };
  const agents = {
    limited: scriptedAgent({ turns: [{ steps: [quota] }] }),
    own: defineAgent(async () => "ran"),
    failing: defineAgent(() => Promise.reject(new Error("Usage limit reached"))),
  };
  const { run } = await setUp({}, { agents });
  expect(await run({ agent: "own" })).toMatchObject({ text: "ran" });
  await expect(run({ agent: "own", sandbox: true })).rejects.toThrow("no sandbox can hold");
  const refused = { state: "failed", error: { message: expect.stringContaining("a function has no sandbox") } };
  expect(await run({ agent: "limited", fallback: ["own"] })).toMatchObject(refused);
  expect(await run({ agent: "failing", fallback: ["limited"] })).toMatchObject(refused);
});

test("without bubblewrap nothing starts, and a project cannot loosen the setting untrusted", async () => {
  const cli = new Cli("home");
  const settings = { defaultAgent: "a", agents: { a: scriptedAgent({ turns: [] }) }, sandbox: { enabled: true } };
  write(cli.home, { "config.json": JSON.stringify(settings) });
  const run = () => cli.start(["run", "--no-daemon", "go"], { env: { PATH: cli.folder } }).done;
  expect((await run()).stderr).toMatch(/bwrap is not on.*apt install bubblewrap.*--no-sandbox/s);
  const checkup = await cli.start(["doctor"], { env: { PATH: cli.folder } }).done;
  expect(checkup.stdout).toContain("There is no sandbox here");
  write(cli.folder, { ".brood/config.json": '{"sandbox": {"enabled": false, "write": ["~"], "hide": ["x"]}}' });
  expect((await run()).stderr).toContain("sets sandbox.enabled, sandbox.write.");
});

test("where AppArmor blocks bubblewrap, the refusal says so and gives the way out", async () => {
  const cli = new Cli("home");
  mkdirSync(cli.home);
  cli.agents({ a: [] });
  const blocked = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n";
  writeFileSync(cli.path("bwrap"), blocked, { mode: 0o700 });
  const { stderr } = await cli.start(["run", "--no-daemon", "--sandbox", "go"], { env: { PATH: cli.folder } }).done;
  expect(stderr).toMatch(/AppArmor.*profile bwrap \S+\/bwrap .*userns.*apparmor_parser.*--no-sandbox/s);
});
