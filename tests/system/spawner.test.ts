import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { runGuarded } from "../../src/system/guard.js";
import { openProcesses } from "../../src/system/processes.js";
import { isRunning } from "../support/processes.js";
import { scratch } from "./setup.js";

const sh = (script, input: string | Buffer = "", signal = new AbortController().signal, more = {}) =>
  runGuarded({ command: ["sh", "-c", script], cwd: "/", env: { PATH: process.env.PATH }, ...more }, input, signal);

/** A supervisor that has run so many commands that its spawner starts them. */
async function withSpawner() {
  const folder = scratch();
  const processes = await openProcesses(folder);
  onTestFinished(() => processes.close());
  const parent = async () => Number((await sh("echo $PPID")).stdout);
  await expect.poll(parent, { interval: 1 }).not.toBe(process.pid);
  return { processes, folder, spawner: await parent() };
}

async function startSleeper(signal?: AbortSignal) {
  const file = `${scratch()}/pid`;
  const ended = sh(`sleep 60 & echo $! > ${file}.part; mv ${file}.part ${file}; wait`, "", signal);
  await expect.poll(() => existsSync(file)).toBe(true);
  return { ended, pid: Number(readFileSync(file, "utf8")) };
}

test("a command gets its input, and gives its output, its code or the error of its start", async () => {
  await withSpawner();
  const bytes = Buffer.from([0, 255, 10]);
  expect(await sh("cat; echo no >&2; exit 3", bytes, undefined, { encoding: "latin1" })).toEqual({
    code: 3,
    stdout: bytes.toString("latin1"),
    stderr: "no\n",
  });
  await expect(sh("", "", undefined, { command: ["/missing"] })).rejects.toMatchObject({ code: "ENOENT" });
});

test("an abort ends all that a command started", async () => {
  await withSpawner();
  const controller = new AbortController();
  const { ended, pid } = await startSleeper(controller.signal);
  controller.abort();
  await ended;
  expect(isRunning(pid)).toBe(false);
});

test("if the spawner is killed, its commands are ended, and the next one runs all the same", async () => {
  const { spawner } = await withSpawner();
  const { ended, pid } = await startSleeper();
  process.kill(spawner, "SIGKILL");
  expect([(await ended).code, isRunning(pid), (await sh("echo on")).stdout]).toEqual([null, false, "on\n"]);
});

test("the spawner is gone when its supervisor has closed", async () => {
  const { processes, folder, spawner } = await withSpawner();
  await processes.close();
  expect([isRunning(spawner), readdirSync(folder)]).toEqual([false, []]);
});
