import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "../failures/errors.js";
import type { ProcessRow, ProcessTable } from "./table.js";

const LONGEST_EXEC_MS = 20;

/** Linux's processes, from /proc. Start times are clock ticks since boot. */
export const procTable: ProcessTable = {
  boot: (): string => readProc("sys/kernel/random/boot_id").trim(),
  read: (pids: number[] = allPids()): ProcessRow[] => pids.flatMap(readRow),
  list: (since?: number): number[] => (since === undefined ? recentPids() : pidsSince(since)),
  carrying: (variable: string, pids: number[]): number[] =>
    pids.filter((pid) => environmentOf(pid).split("\0").includes(variable)),
  commandOf: (pid: number): string => readProc(`${pid}/cmdline`).replaceAll("\0", " ").trim(),
  isPiped: (pid: number): boolean => [0, 1].every((fd) => !readProc(`${pid}/fd/${fd}`, readlinkSync).startsWith("/")),
};

function allPids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

let listing = { lastPid: "", pids: [] as number[] };

/** Listed anew only if the system has given out a pid since, or does not say. Some may have gone. */
function recentPids(): number[] {
  const lastPid = readProc("sys/kernel/ns_last_pid");
  if (!lastPid || lastPid !== listing.lastPid) listing = { lastPid, pids: allPids() };
  return listing.pids;
}

/** The processes at the last look, by pid. */
let seen = new Map<number, { inode: string; started: number }>();

/**
 * Most processes are older than any tree, and reading one costs seven times as much as seeing that it is still the
 * same. Its folder's inode shows that: a process that reuses a pid gets a new one.
 */
function pidsSince(since: number): number[] {
  const earlier = seen;
  seen = new Map();
  return allPids().filter((pid) => {
    // The inode is taken first, so the time that is kept with it is never that of an older process.
    const inode = readProc(`${pid}`, inodeOf);
    const known = earlier.get(pid);
    const started = known?.inode === inode ? known.started : readRow(pid)[0]?.started;
    if (inode && started !== undefined) seen.set(pid, { inode, started });
    return started === undefined || started >= since;
  });
}

/** Its number alone may come round again. */
function inodeOf(path: string): string {
  const { ino, ctimeMs } = lstatSync(path);
  return `${ino} ${ctimeMs}`;
}

/** In the middle of an exec it reads as empty. That takes less than a millisecond, and is waited for. */
function environmentOf(pid: number): string {
  const read = (): string => readProc(`${pid}/environ`);
  let environment = read();
  for (let waited = 0; !environment && waited < LONGEST_EXEC_MS; waited++) {
    if (!isInExec(pid)) return read();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    environment = read();
  }
  return environment;
}

/** It has memory, but no code in it yet. For another user's process, the code's address reads as 1. */
function isInExec(pid: number): boolean {
  const [memory, , , code] = fieldsOf(pid).slice(20);
  return memory !== "0" && code === "0";
}

function readRow(pid: number): ProcessRow[] {
  const fields = fieldsOf(pid);
  if (fields.length === 0) return [];
  const [state, parent, , session] = fields;
  const [threads, , started] = fields.slice(17);
  // A process shows as a zombie once its first thread has exited, though others may still run.
  const zombie = (state === "Z" || state === "X") && Number(threads) <= 1;
  return [{ pid, started: Number(started), parent: Number(parent), session: Number(session), zombie }];
}

/** Those of `stat` that follow the program's name, which may itself hold spaces and parentheses. */
function fieldsOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`);
  return stat ? stat.slice(stat.lastIndexOf(")") + 2).split(" ") : [];
}

/** Empty if the process is gone or is another user's. */
function readProc(path: string, read: (path: string, encoding: "utf8") => string = readFileSync): string {
  try {
    return read(`/proc/${path}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return "";
    throw error;
  }
}
