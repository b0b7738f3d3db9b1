import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { broodCommand, Cli } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";

/** A daemon with an agent at work, in a home below the test's folder. */
async function atWork(): Promise<{ cli: Cli; daemon: number; agent: number }> {
  const cli = new Cli("home");
  mkdirSync(cli.home);
  cli.agents({ held: { log: cli.path("log"), turns: [{ steps: [{ say: "holding" }, { hold: true }] }] } });
  await cli.background("held");
  await cli.untilSaid("held", "holding");
  return { cli, daemon: await cli.daemonPid(), agent: cli.pidIn("log") };
}

test.each(["", "daemon/socket", "brood.db"])(
  "a daemon whose home/%s is deleted ends its agents and exits",
  async (name) => {
    const { cli, daemon, agent } = await atWork();
    rmSync(join(cli.home, name), { recursive: true });
    await expect.poll(() => [daemon, agent].filter(isRunning)).toEqual([]);
    expect(existsSync(cli.home)).toBe(name !== "");
    const left = name === "daemon/socket" ? [{ name: "held", state: "failed" }] : [];
    expect(await cli.json("ps", "--all")).toMatchObject(left);
  },
);

test("a daemon whose home was replaced leaves the new home and its daemon alone", async () => {
  const { cli, daemon, agent } = await atWork();
  // Paused, so that it notices only once the new one is at work.
  process.kill(daemon, "SIGSTOP");
  onTestFinished(() => void (isRunning(daemon) && process.kill(daemon, "SIGCONT")));
  renameSync(cli.home, cli.path("old"));
  mkdirSync(cli.home);
  await cli.agents({ gated: [cli.gate(), { say: "fine" }] }).background("new");
  const [successor, files] = [await cli.daemonPid(), () => readdirSync(join(cli.home, "daemon"))];
  const before = files();

  process.kill(daemon, "SIGCONT");
  await expect.poll(() => [daemon, agent].filter(isRunning)).toEqual([]);
  expect([await cli.daemonPid(), files()]).toEqual([successor, before]);
  expect(existsSync(join(cli.home, "brood.db-wal"))).toBe(true);
  cli.open();
  expect(await cli.json("wait", "new")).toMatchObject([{ state: "completed", text: "fine" }]);
});

test("from a deleted directory, commands that need none work, and the others say what is wrong", async () => {
  const cli = new Cli().agents({ quick: [{ say: "done" }] });
  const script = 'cd "$(mktemp -d -p .)" && rmdir "$PWD" && exec "$@"';
  const run = (...args: string[]) => cli.startProgram(["/bin/sh", "-c", script, "sh", ...broodCommand, ...args]).done;
  const work = cli.path("work");
  mkdirSync(work);
  expect(await run("run", "--cwd", work, "--name", "one", "go")).toMatchObject({ code: 0, stdout: "done\n" });

  const needless = [["ps", "--all"], ["logs", "one"], ["send", "one", "more"], ["agents"], ["doctor", "quick"]];
  for (const result of await Promise.all(needless.map((args) => run(...args))))
    expect(result).toMatchObject({ code: 0 });
  const needy = [["run", "go"], ["run", "--cwd", "..", "go"], ["trust"]];
  for (const result of await Promise.all(needy.map((args) => run(...args)))) {
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("current directory has been deleted") });
  }

  rmSync(work, { recursive: true });
  expect(await cli.json("send", "one", "more")).toMatchObject([
    { error: { kind: "launch", message: expect.stringContaining(`There is no directory ${work}`) } },
  ]);
});
