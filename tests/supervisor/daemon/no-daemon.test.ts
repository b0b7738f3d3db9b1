import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { connectDaemon } from "../../../src/supervisor/daemon/client.js";
import { findDaemon } from "../../../src/supervisor/daemon/control.js";
import { MARKER } from "../../../src/system/marker.js";
import type { Step } from "../../../src/testing/index.js";
import { broodCommand, Cli, jsonLines, type Running } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";

const shell = (...args: string[]): Step => ({ run: [...broodCommand, ...args], say: true });

/** Until it listens, any other command would start a daemon. */
async function host(cli: Cli, ...args: string[]): Promise<Running> {
  const running = cli.start([...args, "--no-daemon"]);
  await expect.poll(() => findDaemon(cli.home)).toMatchObject({ pid: running.process.pid, tethered: true });
  return running;
}

/** A lead that starts a stubborn background helper from its shell, and then plays `last`. */
function family(cli: Cli, ...last: Step[]): () => number[] {
  const leave: Step = { leave: "orphan", pidFile: cli.path("left") };
  cli.agents({
    lead: [
      shell("run", "-a", "helper", "--name", "helper", "--background", "go"),
      { until: cli.path("left") },
      ...last,
    ],
    helper: { log: cli.path("log"), stubborn: true, turns: [{ steps: [leave, { hold: true }] }] },
  });
  return () => [cli.pidIn("log"), cli.pidIn("left")].filter(isRunning);
}

test("run, send and map supervise by themselves, serve a child's shell, and leave no daemon", async () => {
  const cli = new Cli().agents({ lead: [shell("run", "-a", "helper", "go")], helper: [{ say: "Helped" }] });
  const helped = { code: 0, stdout: "Helped\n", stderr: "" };
  expect(await cli.run("run", "--no-daemon", "--name", "x", "go")).toEqual(helped);
  expect(await cli.run("send", "--no-daemon", "x", "again")).toEqual(helped);
  writeFileSync(cli.path("rows"), "a\nb\n");
  const reports = await cli.json("map", "rows", "--no-daemon", "-a", "helper", "-p", "Do {}");
  expect(reports).toMatchObject([{ text: "Helped" }, { text: "Helped" }]);
  expect(await findDaemon(cli.home)).toBeUndefined();
  expect(await cli.json("inbox")).toEqual([]);
});

test("it refuses --background, and a mistake keeps its exit code", async () => {
  const cli = new Cli().agents({ a: [] });
  const refusal = { code: 2, stderr: expect.stringContaining("cannot be used with option '--background'") };
  expect(await cli.run("run", "--no-daemon", "--background", "go")).toMatchObject(refusal);
  expect(await cli.run("send", "--no-daemon", "nobody", "go")).toMatchObject({ code: 4 });
  expect(await findDaemon(cli.home)).toBeUndefined();
});

test("when the child fails, its background child is cancelled and named", async () => {
  const cli = new Cli();
  const running = family(cli, { exit: 1 });
  const { code, stderr } = await cli.run("run", "--no-daemon", "go");
  expect([code, running()]).toEqual([1, []]);
  const { id } = await cli.until("helper", { state: "cancelled" });
  expect(stderr).toContain(`Still live, and cancelled with this command: ${id}.`);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)(
  "%s ends the whole tree, and the report is printed",
  async (signal) => {
    const cli = new Cli();
    const running = family(cli, { say: "So far" }, { hold: true });
    const run = await host(cli, "run", "--name", "x", "go");
    await cli.untilSaid("x", "So far");
    run.process.kill(signal);
    expect(await run.done).toMatchObject({ code: 130, stdout: expect.stringContaining("So far") });
    expect([running(), await findDaemon(cli.home)]).toEqual([[], undefined]);
    expect(await cli.json("ps")).toEqual([]);
  },
);

test("after kill -9 no process is left, and a run between turns does not go on", async () => {
  const cli = new Cli();
  const running = family(cli);
  const run = await host(cli, "run", "--name", "x", "go");
  await expect.poll(() => existsSync(cli.path("left"))).toBe(true);
  await cli.until("x", { waiting: { on: "children" } });
  run.process.kill("SIGKILL");
  await expect.poll(running).toEqual([]);

  const { env } = jsonLines<{ env: Record<string, string> }>(readFileSync(cli.path("log"), "utf8"))[0] ?? {};
  // With the marker it would be one of the tree, which the watchdog may still be ending.
  const late = await cli.start(["ps"], { env: { ...env, [MARKER]: "" } }).done;
  expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining("it is not running") });
  expect(await findDaemon(cli.home)).toBeUndefined();

  const interrupted = { state: "failed", run: 1, error: { kind: "interrupted" } };
  expect(await cli.json("wait", "x", "helper")).toMatchObject([interrupted, interrupted]);
});

test("approve and promote reach it, and it stays for the report", async () => {
  const cli = new Cli().agents({ a: [{ ask: "npm test", kind: "execute", allowed: [{ say: "Done" }] }] });
  const run = await host(cli, "run", "--name", "x", "go");
  const { waiting } = await cli.until("x", { waiting: { on: "permission" } });
  expect(await cli.json("promote", "x")).toMatchObject([{ state: "background" }]);
  await cli.run("approve", waiting?.request ?? "");
  expect(await run.done).toMatchObject({ code: 0, stdout: "Done\n" });
});

test("someone else's work is told that it will end, and a client that lingers holds nothing up", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }], other: [{ hold: true }] });
  const run = await host(cli, "run", "go");
  const lingering = await connectDaemon({ home: cli.home, env: cli.env, cwd: cli.folder });
  onTestFinished(() => lingering.close());
  const other = await cli.run("run", "-a", "other", "--background", "go");
  expect(other.stderr).toContain("When it ends, this work is cancelled.");
  cli.open();
  expect(await run.done).toMatchObject({ code: 0, stderr: expect.stringContaining(other.stdout.trim()) });
});

test("an idle daemon makes room, and a busy one keeps its home and its work", async () => {
  const cli = new Cli().agents({ a: [{ hold: true }], quick: [{ say: "Done" }] });
  await cli.run("ps");
  expect(await cli.run("run", "--no-daemon", "-a", "quick", "go")).toEqual({ code: 0, stdout: "Done\n", stderr: "" });
  await cli.background("busy");
  const { code, stderr } = await cli.run("run", "--no-daemon", "-a", "quick", "go");
  expect(stderr).toContain(`A daemon (pid ${await cli.daemonPid()}) is at work in ${cli.home}. Set BROOD_HOME`);
  expect([code, await cli.json("ps")]).toMatchObject([1, [{ name: "busy" }]]);
});

test("a run that a dead daemon left parked is named and left parked", async () => {
  const cli = new Cli().agents({ a: [{ error: { code: -32603, message: "Usage limit reached. Try again in 3h." } }] });
  const id = await cli.background("parked", "--on-limit", "wait");
  const { waiting } = await cli.until("parked", { waiting: { on: "provider" } });
  expect((await cli.run("ps")).stdout).toMatch(/provider, for (3h|2h 59m) /);
  process.kill(await cli.daemonPid(), "SIGKILL");
  const refusal = { code: 1, stderr: expect.stringContaining(`left unfinished work in ${cli.home} (${id})`) };
  expect(await cli.run("run", "--no-daemon", "go")).toMatchObject(refusal);
  expect(await cli.json("ps", "--all")).toMatchObject([{ id, state: "background", waiting }]);
});
