import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openProcesses } from "../../src/system/processes.js";
import { type Script, type Step, scriptedAgent } from "../../src/testing/index.js";
import { isRunning } from "../support/processes.js";
import { ledgerFiles, linesOf, pidsFrom, scratch, spawnOwn } from "./setup.js";

async function setUp() {
  const [folder, cwd] = [scratch(), scratch()];
  const processes = await openProcesses(folder);
  onTestFinished(() => processes.close());
  function start(command: string[], env = {}) {
    const tree = processes.start({ command, cwd, env: { PATH: process.env.PATH, ...env } });
    return { ...tree, lines: linesOf(tree.stdout) };
  }
  return { folder, cwd, processes, start, shell: (script: string) => start(["sh", "-c", script]) };
}

/** A scripted agent behind a shell wrapper, once it has left one process of each kind. */
async function startLitterer(script: Partial<Script>) {
  const { folder, cwd, start } = await setUp();
  const kinds = ["child", "session", "orphan"] as const;
  const steps: Step[] = kinds.map((leave) => ({ leave, pidFile: join(cwd, leave) }));
  const { command, env } = scriptedAgent({ turns: [{ steps }], log: join(cwd, "log"), ...script });
  const tree = start(["sh", "-c", '"$@"; exit $?', "wrapper", ...command], env);
  for (const method of ["session/resume", "session/prompt"]) {
    tree.stdin.write(`${JSON.stringify({ id: method, method, params: { sessionId: "s" } })}\n`);
  }
  await expect.poll(() => existsSync(join(cwd, "orphan"))).toBe(true);
  const read = (name: string) => JSON.parse(readFileSync(join(cwd, name), "utf8").split("\n")[0]);
  const pids: number[] = [read("log").pid, ...kinds.map(read)];
  expect(pids.filter(isRunning)).toEqual(pids);
  return { folder, tree, pids };
}

test("a well-behaved process exits by itself when its stdin closes", async () => {
  const { folder, start } = await setUp();
  const tree = start(["cat"]);
  tree.stdin.write("hello\n");
  expect(ledgerFiles(folder)).toHaveLength(1);
  expect(tree.end()).toBe(tree.end());
  await tree.end();
  expect(await tree.exited).toEqual({ code: 0, signal: null });
  expect(tree.lines).toEqual(["hello"]);
  expect(ledgerFiles(folder)).toEqual([]);
});

test("all output is delivered before the exit", async () => {
  const tree = (await setUp()).shell("seq 100000; printf last >&2; exit 3");
  const errors = linesOf(tree.stderr);
  expect(await tree.exited).toEqual({ code: 3, signal: null });
  expect([tree.lines.length, errors]).toEqual([100_000, ["last"]]);
});

test("a process that ignores its stdin is asked with SIGTERM before it is killed", async () => {
  const tree = (await setUp()).shell("trap 'echo asked; exit 5' TERM; sleep 60 & echo $!; wait");
  await pidsFrom(tree.lines);
  await tree.end();
  expect([(await tree.exited).code, tree.lines.at(-1)]).toEqual([5, "asked"]);
});

test.each([false, true])("a wrapped agent ends with its child, session and orphan (stubborn: %s)", async (stubborn) => {
  const { folder, tree, pids } = await startLitterer({ stubborn });
  await tree.end();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(ledgerFiles(folder)).toEqual([]);
});

test("the leftovers of an agent that crashes are gone before its exit is told", async () => {
  const { tree, pids } = await startLitterer({});
  process.kill(pids[0], "SIGKILL");
  expect((await tree.exited).code).toBe(137);
  expect(pids.filter(isRunning)).toEqual([]);
});

test("an unmarked process in the session of a root that exits is ended", async () => {
  const tree = (await setUp()).shell("env -i sh -c 'echo $$; exec sleep 60' & read _");
  const [pid] = await pidsFrom(tree.lines);
  tree.stdin.write("\n");
  await tree.exited;
  expect(isRunning(pid)).toBe(false);
});

const LEAVE_UNMARKED = `require("node:child_process")
  .spawn("/bin/sh", ["-c", "printf '%s\\\\nunfinished' $$; exec sleep 60"], { detached: true, env: {}, stdio: "inherit" })
  .unref();`;

test("an unmarked child in its own session is ended although its parent exits first", async () => {
  const tree = (await setUp()).start([process.execPath, "-e", `${LEAVE_UNMARKED} process.stdin.resume()`]);
  const [pid] = await pidsFrom(tree.lines);
  await tree.end();
  expect([(await tree.exited).code, isRunning(pid)]).toEqual([0, false]);
});

test("a process that escapes with the pipes does not hold up the exit", async () => {
  const script = `${LEAVE_UNMARKED} process.stdin.on("data", () => process.exit(0))`;
  const tree = (await setUp()).start([process.execPath, "-e", script]);
  const [pid] = await pidsFrom(tree.lines);
  onTestFinished(() => void process.kill(pid, "SIGKILL"));
  tree.stdin.write("\n");
  await tree.exited;
  expect([isRunning(pid), tree.stdout.destroyed, tree.lines[1]]).toEqual([true, true, "unfinished"]);
});

test("a tree that keeps forking is ended whole", async () => {
  const forker = "for i in $(seq 100); do env -i sleep 60 & echo $!; sleep 0.02; done; wait";
  const tree = (await setUp()).shell(`trap '' TERM; (${forker}) & (${forker}) & wait`);
  await pidsFrom(tree.lines);
  await tree.end();
  expect((await tree.exited).signal).toBe("SIGKILL");
  expect(tree.lines.map(Number).filter(isRunning)).toEqual([]);
});

test("a program with parentheses and spaces in its name is found", async () => {
  const { cwd, start } = await setUp();
  symlinkSync("/bin/sh", join(cwd, "a) Z 1 (b"));
  const tree = start([join(cwd, "a) Z 1 (b"), "-c", "sleep 60; exit"]);
  await tree.end();
  expect((await tree.exited).code).not.toBe(0);
});

test("ending one tree touches neither another tree nor a stranger", async () => {
  const { shell } = await setUp();
  const [first, second] = [shell("sleep 60 & echo $!; cat"), shell("echo $$; cat")];
  const stranger = spawnOwn(["sleep", "60"]);
  const pids = [...(await pidsFrom(first.lines)), ...(await pidsFrom(second.lines)), stranger.pid];
  await first.end();
  expect(pids.map(isRunning)).toEqual([false, true, true]);
});

test("writing to a process that has closed its stdin is not an error", async () => {
  const tree = (await setUp()).shell("exec <&-; echo $$; exec sleep 60");
  await pidsFrom(tree.lines);
  await new Promise((resolve) => tree.stdin.write("anyone?\n", resolve));
  await expect(tree.end()).resolves.toBeUndefined();
});

test.each([
  ["a missing program", ["./absent"], ".", /absent ENOENT/],
  ["a file that is no program", ["./plain"], ".", /EACCES/],
  ["an empty command", [], ".", /cannot be empty/],
  ["a missing directory", ["cat"], "absent", /There is no directory .*absent/],
  ["a file as the directory", ["cat"], "plain", /There is no directory .*plain/],
])("%s is an exit with an error", async (_name, command, directory, message) => {
  const { folder, cwd, processes } = await setUp();
  writeFileSync(join(cwd, "plain"), "");
  const tree = processes.start({ command, cwd: join(cwd, directory), env: {} });
  tree.stdin.write("hello\n");
  expect(await tree.exited).toMatchObject({ code: null, error: { message: expect.stringMatching(message) } });
  await tree.end();
  expect(ledgerFiles(folder)).toEqual([]);
});

test("closing ends every tree, leaves no descriptor or ledger, and refuses new trees", async () => {
  const descriptors = readdirSync("/dev/fd").length;
  const { folder, processes, shell, start } = await setUp();
  const pids = await Promise.all([1, 2, 3].map(() => pidsFrom(shell("sleep 60 & echo $$ $!; cat").lines)));
  await start(["./absent"]).exited;
  await processes.close();
  expect(pids.flat().filter(isRunning)).toEqual([]);
  expect(readdirSync(folder)).toEqual([]);
  await expect.poll(() => readdirSync("/dev/fd").length).toBeLessThanOrEqual(descriptors);
  expect(() => shell("true")).toThrow(/closed/);
});
