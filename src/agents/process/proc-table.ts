import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "../../lifecycle/failures/errors.js";
import type { ProcessRow, ProcessTable } from "./table.js";

/** Linux's processes, from /proc. Start times are clock ticks since boot. */
export const procTable: ProcessTable = {
  boot: (): string => readProc("sys/kernel/random/boot_id").trim(),
  read: (pids: number[] = allPids()): ProcessRow[] => pids.flatMap(readRow),
  list: (since?: number): number[] => (since === undefined ? allPids() : pidsSince(since)),
  carrying: (variable: string, pids: number[]): number[] =>
    pids.filter((pid) => readProc(`${pid}/environ`).split("\0").includes(variable)),
  commandOf: (pid: number): string => readProc(`${pid}/cmdline`).replaceAll("\0", " ").trim(),
  isPiped: (pid: number): boolean => [0, 1].every((fd) => !readProc(`${pid}/fd/${fd}`, readlinkSync).startsWith("/")),
};

function allPids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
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

function readRow(pid: number): ProcessRow[] {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return [];
  // The fields follow the program's name, which may itself hold spaces and parentheses.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, parent, , session] = fields;
  const [threads, , started] = fields.slice(17);
  // A process shows as a zombie once its first thread has exited, though others may still run.
  const zombie = (state === "Z" || state === "X") && Number(threads) <= 1;
  return [{ pid, started: Number(started), parent: Number(parent), session: Number(session), zombie }];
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
