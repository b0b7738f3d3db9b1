import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { builtFile } from "../../src/package.js";
import { Members, systemTable } from "../../src/system/find-members.js";
import { MARKER } from "../../src/system/marker.js";
import { procTable } from "../../src/system/proc-table.js";
import { psTable } from "../../src/system/ps-table.js";
import { sweep } from "../../src/system/sweep.js";
import type { ProcessRow, ProcessTable } from "../../src/system/table.js";
import { isRunning } from "../support/processes.js";
import { linesOf, pidsFrom, spawnOwn } from "./setup.js";

/** Its parent never reaps it, so the pid stays the test's own. */
async function leaveZombie(): Promise<number> {
  const { child } = spawnOwn(["sh", "-c", "sleep 60 & echo $!; exec cat"]);
  const lines = linesOf(child.stdout);
  child.stdin.write("the shell has become cat\n");
  await expect.poll(() => lines).toHaveLength(2);
  const [pid] = await pidsFrom(lines);
  process.kill(pid, "SIGKILL");
  return pid;
}

describe.each([
  ["the system's table", systemTable],
  ["ps", psTable],
])("through %s", (_name, table) => {
  test("a process has its parent, its session and a steady start time", () => {
    const { pid } = spawnOwn(["cat"]);
    const [row] = table.read([pid]);
    expect(row).toMatchObject({ pid, parent: process.pid, session: pid, zombie: false });
    expect(row.started).toBeGreaterThanOrEqual(table.read([process.pid])[0].started);
    expect(table.read()).toContainEqual(row);
  });

  test("a zombie is told apart", async () => {
    const pid = await leaveZombie();
    await expect.poll(() => table.read([pid])).toMatchObject([{ zombie: true }]);
    expect(isRunning(pid)).toBe(false);
  });

  test("a sweep takes the exact marker in an environment as proof, and nothing like it", async () => {
    const marker = randomUUID();
    const waiting = [process.execPath, "-e", "process.stdin.resume()"];
    const pids = [
      spawnOwn(waiting, { env: { [MARKER]: marker } }),
      spawnOwn(waiting, { env: { [MARKER]: `${marker}0` } }),
      spawnOwn(waiting, { env: { [`NOT_${MARKER}`]: marker } }),
      spawnOwn([...waiting, `${MARKER}=${marker}`], { env: {} }),
    ].map(({ pid }) => pid);
    const members = new Members({ marker, since: table.read([pids[0]])[0].started }, table);
    expect(members.find()).toEqual([pids[0]]);
    expect(await sweep(members)).toEqual([]);
    expect(pids.map(isRunning)).toEqual([false, true, true, true]);
  });
});

test.runIf(process.platform === "linux")("a marker is seen even in the middle of an exec", () => {
  const again = 'exec /bin/sh -c "$0" "$0"';
  const { pid } = spawnOwn(["/bin/sh", "-c", again, again], { env: { [MARKER]: "m" } });
  const looks = Array.from({ length: 500 }, () => procTable.carrying(`${MARKER}=m`, [pid]));
  expect(looks.flat()).toHaveLength(500);
});

/** Runs as the first process of a pid namespace of its own, where it can choose the next pid. */
const REUSE = `
  import assert from "node:assert";
  import { spawn } from "node:child_process";
  import { once } from "node:events";
  import { writeFileSync } from "node:fs";
  import { Members } from ${JSON.stringify(builtFile("system/find-members.js"))};
  import { procTable } from ${JSON.stringify(builtFile("system/proc-table.js"))};

  assert.equal(process.pid, 1);
  function start(env) {
    writeFileSync("/proc/sys/kernel/ns_last_pid", "499");
    return spawn("/bin/cat", { env });
  }
  const stranger = start({});
  const members = new Members({ marker: "m", since: procTable.read([500])[0].started + 1 }, procTable);
  const before = members.find();
  // Start times are in hundredths of a second.
  await new Promise((resolve) => setTimeout(resolve, 20));
  stranger.stdin.end();
  await once(stranger, "exit");
  const member = start({ ${MARKER}: "m" });
  member.stdin.write("running");
  await once(member.stdout, "data");
  console.log(JSON.stringify([stranger.pid, before, members.find()]));
  member.stdin.end();`;

test.runIf(process.platform === "linux")(
  "a member is found under a pid that an older stranger had at the last look",
  () => {
    const isolated = ["--map-root-user", "--pid", "--fork", "--mount-proc"];
    const printed = execFileSync("unshare", [...isolated, process.execPath, "--input-type=module", "-e", REUSE]);
    expect(JSON.parse(`${printed}`)).toEqual([500, [], [500]]);
  },
);

/** A made-up table. Never sweep one unless each of its pids is the test's own. */
function tableOf(rows: Partial<ProcessRow>[], marked: number[] = []): ProcessTable {
  const whole = rows.map((row) => ({ pid: 0, started: 10, parent: 1, session: 1, zombie: false, ...row }));
  return {
    boot: () => "test",
    read: (pids) => whole.filter(({ pid }) => pids?.includes(pid) ?? true),
    carrying: (_variable, pids) => pids.filter((pid) => marked.includes(pid)),
  };
}

test("init, this process and processes older than the root prove nothing, even when marked", () => {
  const rows = [{ pid: 1 }, { pid: process.pid }, { pid: 2, parent: process.pid }, { pid: 3, started: 9 }];
  const proof = { marker: "m", since: 10, root: { pid: 1, started: 10 } };
  expect(new Members(proof, tableOf(rows, [1, process.pid, 3])).find()).toEqual([]);
});

test("a session whose leader has reused the root's pid is not the root's", () => {
  const table = tableOf([2, 3].map((pid) => ({ pid, started: 11, session: 2 })));
  const members = new Members({ marker: "m", since: 10, root: { pid: 2, started: 10 } }, table);
  members.noteRootSession();
  expect(members.find()).toEqual([]);
});

test("a sweep gives up on a member that stays in the table, and names it", async () => {
  const pid = await leaveZombie();
  const members = new Members({ marker: "m", since: 10, root: { pid, started: 10 } }, tableOf([{ pid }]));
  expect(await sweep(members)).toEqual([pid]);
});

test("a sweep whose time has run out still ends a member that it has only just found", async () => {
  const stubborn = [1, 2].map(() => spawnOwn(["sh", "-c", "trap '' TERM; echo; exec cat"]));
  await Promise.all(stubborn.map(({ child }) => once(child.stdout, "data")));
  const [first, late] = stubborn.map(({ pid }) => pid);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (isRunning(first) ? Date.now() : 1e15));
  onTestFinished(() => clock.mockRestore());
  const table = { ...systemTable, list: () => [first, late], carrying: () => [isRunning(first) ? first : late] };
  expect(await sweep(new Members({ marker: "m", since: 0 }, table))).toEqual([]);
  expect(isRunning(late)).toBe(false);
});
