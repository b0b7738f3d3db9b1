import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { findDaemon } from "../../../../src/supervisor/daemon/control.js";
import { broodCommand, Cli, type Running } from "../../../support/cli.js";
import { anotherHost, countReports, serve, shell } from "./host.js";

const hookCommand = [...broodCommand, "inbox", "--wait", "--hook", "claude"];
const silent = { code: 0, stdout: "", stderr: "" };
const woken = {
  code: 2,
  stdout: "",
  stderr: expect.stringMatching(/^<brood-report .*\nthe answer\n<\/brood-report>\n$/),
};

function gated(): Cli {
  const cli = new Cli();
  return cli.agents({ worker: [cli.gate(), { say: "the answer" }] });
}

function notices(cli: Cli, kind: string): string[] {
  const paths = readdirSync(cli.path("hosts"), { recursive: true, encoding: "utf8" });
  return paths.filter((path) => path.endsWith(`.${kind}`)).map((path) => basename(path));
}

async function waitingHook(cli: Cli, through: string[] = [], env?: Record<string, string>): Promise<Running> {
  const before = notices(cli, "hook");
  const hook = cli.startProgram([...through, ...hookCommand], { env });
  await expect.poll(() => notices(cli, "hook").filter((name) => !before.includes(name))).toHaveLength(1);
  return hook;
}

test("the hook finds its host's inbox through npx and a shell, and delivers a report once", async () => {
  const cli = gated();
  const env = { npm_config_update_notifier: "false", npm_config_offline: "true" };
  const server = await serve(cli, { env, through: ["/bin/sh", "-c", 'npx -c "$*"', "sh"] });
  await server.start("slow");
  const hook = await waitingHook(cli, shell);
  cli.open();
  expect(await hook.done).toEqual(woken);
  expect(await cli.startProgram(hookCommand).done).toEqual(silent);
  expect(countReports((await server.call("list_agents")).text)).toBe(0);
});

test("in a session that has not delegated, it ends at once and starts no daemon", async () => {
  const cli = gated();
  await serve(cli);
  expect(await cli.startProgram(hookCommand).done).toEqual(silent);
  expect(await findDaemon(cli.home)).toBeUndefined();
});

test("it takes nothing from a host above or below its own, nor inside a child", async () => {
  const cli = gated();
  const [own, below] = await Promise.all([serve(cli), serve(cli, { through: anotherHost })]);
  await Promise.all([own.start("own"), below.start("below")]);
  cli.open();
  const { id } = await cli.until("own", { state: "completed" });
  await cli.until("below", { state: "completed" });

  expect(await cli.startProgram([...anotherHost, ...hookCommand]).done).toEqual(silent);
  expect(await cli.startProgram(hookCommand, { env: { BROOD_CHILD_ID: id } }).done).toEqual(silent);
  expect(await cli.startProgram(hookCommand).done).toEqual({ ...woken, stderr: expect.stringContaining(id) });
  expect(await cli.startProgram(hookCommand).done).toEqual(silent);
  expect(countReports((await below.call("list_agents")).text)).toBe(1);
});

test("a later hook relieves an earlier one, also after the server has died", async () => {
  const cli = gated();
  const server = await serve(cli);
  await server.start("slow");
  const earlier = await waitingHook(cli);
  process.kill(server.pid, "SIGKILL");
  const later = await waitingHook(cli);
  expect(await earlier.done).toEqual(silent);
  cli.open();
  expect(await later.done).toEqual(woken);
});

test("a report that a tool call waits for is left to that call", async () => {
  const cli = gated();
  const server = await serve(cli);
  await server.start("slow");
  const hook = await waitingHook(cli);
  const waited = server.call("wait_agents", { ids: ["slow"] });
  await expect.poll(() => notices(cli, "calling")).toHaveLength(1);
  cli.open();
  expect(countReports((await waited).text)).toBe(1);
  expect(await hook.done).toEqual(silent);
});

test("it ends when its host is gone", async () => {
  const cli = gated();
  const env = { BROOD_INBOX: "desk" };
  await (await serve(cli, { env })).start("slow");
  const host = await waitingHook(cli, anotherHost, env);
  host.process.kill("SIGKILL");
  // The hook holds the host's pipes open for as long as it lives.
  expect(await host.done).toMatchObject({ stderr: "" });
});

test("a report that could not be written stays in the inbox", async () => {
  const cli = gated();
  const server = await serve(cli);
  await server.start("slow");
  const hook = await waitingHook(cli);
  hook.process.stderr?.destroy();
  cli.open();
  expect((await hook.done).code).toBe(1);
  expect((await server.call("list_agents")).text).toContain("the answer");
});

test("it outlives the daemon, and delivers the true outcome", async () => {
  const cli = new Cli().agents({ stuck: [{ say: "begun" }, { hold: true }] });
  await (await serve(cli)).start("slow");
  const hook = await waitingHook(cli);
  await cli.untilSaid("slow", "begun");
  process.kill(await cli.daemonPid(), "SIGKILL");
  expect(await hook.done).toMatchObject({ code: 2, stderr: expect.stringContaining("It failed (interrupted)") });
});

test("an error of its own exits 1, which wakes no model", async () => {
  const cli = new Cli();
  const failed = (words: string): object => ({ code: 1, stdout: "", stderr: expect.stringContaining(words) });
  expect(await cli.run("inbox", "--hook", "cluade")).toEqual(failed("claude"));
  expect(await cli.run("inbox", "--wiat", "--hook=claude")).toEqual(failed("--wiat"));
  expect(await cli.startProgram(hookCommand, { env: { BROOD_INBOX: "x".repeat(201) } }).done).toEqual(failed("inbox"));
  expect((await cli.run("inbox", "--wiat")).code).toBe(2);
});
