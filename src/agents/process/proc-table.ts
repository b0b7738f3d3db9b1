import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "../../lifecycle/failures/errors.js";
import type { ProcessRow, ProcessTable } from "./table.js";

/** Linux's processes, from /proc. Start times are clock ticks since boot. */
export const procTable: ProcessTable = {
  boot: (): string => readProc("sys/kernel/random/boot_id").trim(),
  read: (pids: number[] = allPids()): ProcessRow[] => pids.flatMap(readRow),
  carrying: (variable: string, pids: number[]): number[] =>
    pids.filter((pid) => readProc(`${pid}/environ`).split("\0").includes(variable)),
  commandOf: (pid: number): string => readProc(`${pid}/cmdline`).replaceAll("\0", " ").trim(),
  isPiped: (pid: number): boolean => [0, 1].every((fd) => !readProc(`${pid}/fd/${fd}`, readlinkSync).startsWith("/")),
};

function allPids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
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
