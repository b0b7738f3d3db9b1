import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { socketFile } from "../../../src/supervisor/daemon/address.js";
import { connectDaemon, DaemonLost } from "../../../src/supervisor/daemon/client.js";
import { findDaemon } from "../../../src/supervisor/daemon/control.js";
import { openHost } from "../../../src/supervisor/host.js";
import { Cli, jsonLines } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";

/** Zombies are left out: a container's init may never collect them. */
function processes(): { pid: number; parent: number; command: string }[] {
  const table = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" });
  return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

const daemonsOf = (cli: Cli) => processes().filter(({ command }) => command.endsWith(`servers/daemon.js ${cli.home}`));

async function connect(cli: Cli) {
  const connection = await connectDaemon({ home: cli.home, env: cli.env, cwd: cli.folder });
  onTestFinished(() => connection.close());
  return connection;
}

test("status, stop and a connection that may not start it leave the home untouched", async () => {
  const cli = new Cli();
  expect(await cli.json("daemon", "status")).toEqual([{ running: false }]);
  expect(await cli.run("daemon", "stop")).toEqual({ code: 0, stdout: "Not running.\n", stderr: "" });
  await expect(connectDaemon({ home: cli.home, env: {}, cwd: "/", start: false })).rejects.toThrow("not running");
  expect(readdirSync(cli.home)).toEqual([]);
});

test("twenty commands at once start one daemon, and each runs once", async () => {
  const cli = new Cli().agents({ a: [{ hold: true }] });
  const ids = await Promise.all(Array.from({ length: 20 }, (_, at) => cli.background(`n${at}`)));
  expect((await cli.json("ps", "--all")).map((child) => child.id).sort()).toEqual(ids.sort());
  await expect.poll(() => daemonsOf(cli).map(({ pid }) => pid)).toEqual([await cli.daemonPid()]);
});

test("the daemon is not its starter's child, has an owner-only socket, and exits when idle", async () => {
  const cli = new Cli();
  const connection = await connect(cli);
  const pid = await cli.daemonPid();
  expect(daemonsOf(cli)).toMatchObject([{ pid, parent: expect.toSatisfy((parent) => parent !== process.pid) }]);
  expect(statSync(socketFile(cli.home)).mode & 0o777).toBe(0o600);
  await connection.close();
  await expect.poll(() => findDaemon(cli.home)).toBeUndefined();
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("a home whose path is too long for a socket works", async () => {
  const cli = new Cli(`${"long ".repeat(30)}$home`);
  mkdirSync(cli.home);
  cli.agents({ a: [{ say: "Done" }] });
  await connect(cli);
  expect(await cli.run("run", "go")).toEqual({ code: 0, stdout: "Done\n", stderr: "" });
  expect(statSync(socketFile(cli.home)).isSocket()).toBe(true);
});

test("errors keep their code, and an abort ends only its own call", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }] });
  const { api } = await connect(cli);
  await expect(api.show({ id: "nobody" })).rejects.toMatchObject({ name: "BroodError", code: "not_found" });
  await expect(api.spawn({ prompt: " " })).rejects.toMatchObject({ code: "usage" });
  const { child } = await api.spawn({ prompt: "go", background: true });
  const controller = new AbortController();
  const [aborted, kept] = [api.wait({ id: child.id }, controller.signal), api.wait({ id: child.id })];
  controller.abort("enough");
  await expect(aborted).rejects.toBe("enough");
  cli.open();
  expect((await kept).value).toMatchObject({ state: "completed", text: "Done" });
});

test("stop lets a waiting command print its cancelled report, and returns when the daemon is gone", async () => {
  const cli = new Cli().agents({ a: [{ say: "So far" }, { hold: true }] });
  const run = cli.start(["run", "--name", "x", "go"]);
  await cli.untilSaid("x", "So far");
  const pid = await cli.daemonPid();
  expect((await cli.run("daemon", "stop")).code).toBe(0);
  expect(isRunning(pid)).toBe(false);
  expect(await run.done).toMatchObject({ code: 130, stdout: "So far\n" });
  expect(await cli.json("inbox")).toEqual([]);
});

test("a command that meets a daemon on its way out is served by the next one", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  const { api } = await connect(cli);
  const lingering = expect(api.inbox({ wait: true })).rejects.toBeInstanceOf(DaemonLost);
  process.kill(await cli.daemonPid(), "SIGTERM");
  await expect.poll(() => findDaemon(cli.home)).toBeUndefined();
  expect(await cli.run("run", "go")).toEqual({ code: 0, stdout: "Done\n", stderr: "" });
  expect(await cli.json("ps", "--all")).toHaveLength(1);
  await lingering;
});

test("after kill -9 in the middle of a turn, run prints that it was interrupted and no process is left", async () => {
  const cli = new Cli();
  const steps = [{ leave: "session", pidFile: cli.path("left") }, { say: "So far" }, { hold: true }] as const;
  cli.agents({ a: { log: cli.path("log"), stubborn: true, turns: [{ steps: [...steps] }] } });
  const run = cli.start(["run", "--name", "x", "--json", "go"]);
  await cli.untilSaid("x", "So far");
  process.kill(await cli.daemonPid(), "SIGKILL");
  const { code, stdout } = await run.done;
  expect(jsonLines(stdout)).toMatchObject([{ state: "failed", error: { kind: "interrupted" }, text: "So far" }]);
  expect(code).toBe(1);
  await expect.poll(() => [cli.pidIn("log"), cli.pidIn("left")].filter(isRunning)).toEqual([]);
  expect(await cli.json("inbox")).toEqual([]);
});

test("a home that a program owns is reported as such", async () => {
  const cli = new Cli();
  const host = await openHost({ home: cli.home });
  onTestFinished(() => host.close());
  const refusal = await openHost({ home: cli.home }).catch((error: Error) => error.message);
  expect(await cli.run("ps")).toEqual({ code: 1, stdout: "", stderr: `error: ${refusal}\n` });
});

test("a damaged database is reported with its path", async () => {
  const cli = new Cli();
  await (await openHost({ home: cli.home })).close();
  writeFileSync(
    cli.path("brood.db"),
    "This is not a database, though it is long enough to be taken for one.".repeat(9),
  );
  expect(await cli.run("ps")).toMatchObject({ code: 1, stderr: expect.stringContaining(cli.path("brood.db")) });
});
