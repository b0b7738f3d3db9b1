import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { builtFile } from "../../src/package.js";
import { systemTable } from "../../src/system/find-members.js";
import { Ledger } from "../../src/system/ledger.js";
import { MARKER } from "../../src/system/marker.js";
import { openProcesses } from "../../src/system/processes.js";
import { isRunning } from "../support/processes.js";
import { linesOf, pidsFrom, scratch, spawnOwn } from "./setup.js";

/** A supervisor in a process of its own, with a tree that ignores SIGTERM. A line on its stdin is its cue for `then`. */
async function startSupervisor(folder: string, then = "") {
  const source = `
    import { openProcesses } from "${pathToFileURL(builtFile("system/processes.js"))}";
    const processes = await openProcesses(process.argv[1]);
    const command = ["sh", "-c", "trap '' TERM; sleep 60 & echo $$ $!; wait"];
    const tree = processes.start({ command, cwd: "/", env: process.env });
    tree.stdout.pipe(process.stdout);
    process.stdin.on("data", async () => { ${then} });`;
  const env = { PATH: process.env.PATH, [MARKER]: "above" };
  const supervisor = spawnOwn([process.execPath, "--input-type=module", "-e", source, folder], { env });
  const pids = await pidsFrom(linesOf(supervisor.child.stdout));
  const children = execFileSync("pgrep", ["-P", String(supervisor.pid)], { encoding: "utf8" });
  const others = children
    .trim()
    .split("\n")
    .map(Number)
    .filter((pid) => pid !== pids[0]);
  expect(others).toHaveLength(1);
  return { ...supervisor, pids, watchdog: others[0] };
}

test("the watchdog ends the trees of a killed supervisor, and nobody else's", async () => {
  const folder = scratch();
  const { child, pids, watchdog } = await startSupervisor(folder);
  const stranger = spawnOwn(["sleep", "60"], { env: { PATH: process.env.PATH, [MARKER]: "successor" } });
  new Ledger(join(folder, "next")).record({ marker: "successor", since: systemTable.read([stranger.pid])[0].started });
  expect(systemTable.carrying(`${MARKER}=above`, [watchdog])).toEqual([]);
  child.kill("SIGKILL");
  await expect.poll(() => [...pids, watchdog].filter(isRunning)).toEqual([]);
  expect([readdirSync(folder), isRunning(stranger.pid)]).toEqual([["next"], true]);
});

test("with the watchdog killed too, the next supervisor ends them", async () => {
  const folder = scratch();
  const { child, exited, pids, watchdog } = await startSupervisor(folder);
  process.kill(watchdog, "SIGKILL");
  child.kill("SIGKILL");
  await exited;
  expect(pids.filter(isRunning)).toEqual(pids);
  await (await openProcesses(folder)).close();
  expect([pids.filter(isRunning), readdirSync(folder)]).toEqual([[], []]);
});

test("the watchdog does not keep its supervisor alive", async () => {
  const { child, exited, watchdog } = await startSupervisor(scratch(), "await tree.end()");
  child.stdin.end("\n");
  expect(await exited).toEqual([0, null]);
  await expect.poll(() => isRunning(watchdog)).toBe(false);
});

test("the watchdog is gone when close returns", async () => {
  const folder = scratch();
  const cue = 'await processes.close(); console.error("closed")';
  const { child, watchdog } = await startSupervisor(folder, cue);
  const said = linesOf(child.stderr);
  child.stdin.write("\n");
  await expect.poll(() => said).toEqual(["closed"]);
  expect(isRunning(watchdog)).toBe(false);
});

test("a stale or damaged ledger never leads to a signal", async () => {
  const folder = scratch();
  const stranger = spawnOwn(["cat"]);
  const [{ pid, started }] = systemTable.read([stranger.pid]);
  const ledger = new Ledger(join(folder, "supervisor-earlier"));
  ledger.record({ marker: "reused", since: started - 1, root: { pid, started: started - 1 } });
  const rebooted = { marker: "rebooted", since: started, root: { pid, started }, boot: "another" };
  for (const [name, text] of Object.entries({ a: JSON.stringify(rebooted), b: '{"marker', c: "null", d: "" })) {
    writeFileSync(join(ledger.folder, `${name}.json`), text);
  }
  await (await openProcesses(folder)).close();
  stranger.child.stdin.end();
  expect(await stranger.exited).toEqual([0, null]);
  expect(existsSync(ledger.folder)).toBe(false);
});
