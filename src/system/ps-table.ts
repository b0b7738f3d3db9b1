import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { codeOf } from "../failures/errors.js";
import type { ProcessRow, ProcessTable } from "./table.js";

const SHOW_ENVIRONMENT = process.platform === "darwin" ? "-E" : "e";
const LSOF_LIMIT = 5000;
const DESCRIPTORS_FOR_PS = 16;

/** Held between calls, so that a process that has run out of descriptors can still find its trees and end them. */
const reserve: number[] = [];

/** Kept, since it is asked for before every command that this process runs. */
let ownRow: ProcessRow | undefined;

/**
 * The processes of a system with no /proc, from `ps`. Start times are dates, to the second, so no boot can confuse
 * them. macOS does not show sessions; the process group, which lies within one, stands in. Nor does it show
 * the environment of Apple's own programs, such as /bin/sh, so only their parent or their group proves those.
 */
export const psTable: ProcessTable = {
  boot: (): string => "any",

  read(pids?: number[]): ProcessRow[] {
    if (pids?.length !== 1 || pids[0] !== process.pid) return rowsOf(pids);
    ownRow ??= rowsOf(pids)[0];
    return ownRow ? [{ ...ownRow, parent: process.ppid }] : [];
  },

  // `ps` prints the environment straight after the arguments, and a marker among those proves nothing.
  carrying(variable: string, pids: number[]): number[] {
    const holds = (text: string): boolean => text.split(" ").includes(variable);
    const suspects = [...ps(["command"], pids, [SHOW_ENVIRONMENT])].filter(([, text]) => holds(text));
    const suspectPids = suspects.map(([pid]) => pid);
    const commands = ps(["command"], suspectPids);
    return suspects.flatMap(([pid, text]) => {
      const command = commands.get(pid);
      return command && text.startsWith(command) && holds(text.slice(command.length)) ? [pid] : [];
    });
  },

  commandOf: (pid: number): string => ps(["command"], [pid]).get(pid) ?? "",

  isPiped(pid: number): boolean {
    const args = ["-nP", "-a", "-p", `${pid}`, "-d", "0,1", "-Ft"];
    const { stdout } = spawnSync("lsof", args, { env: { PATH: "/usr/sbin:/usr/bin" }, timeout: LSOF_LIMIT });
    return !/^t(?:CHR|REG)$/m.test(String(stdout));
  },
};

function rowsOf(pids?: number[]): ProcessRow[] {
  return [...ps(["ppid", "pgid", "stat", "lstart"], pids)].map(([pid, columns]) => {
    const [parent, group, state = "", ...date] = columns.split(/\s+/);
    const started = Date.parse(`${date.join(" ")} UTC`);
    return { pid, started, parent: Number(parent), session: Number(group), zombie: state.startsWith("Z") };
  });
}

/** The text of the given columns, by pid. */
function ps(columns: string[], pids?: number[], flags: string[] = []): Map<number, string> {
  if (pids?.length === 0) return new Map();
  const format = ["pid", ...columns].flatMap((column) => ["-o", `${column}=`]);
  const selection = pids ? ["-p", pids.join(",")] : ["-A"];
  const stdout = outputOf([...flags, "-ww", ...format, ...selection]);
  return new Map([...stdout.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, text = ""]) => [Number(pid), text.trim()]));
}

/** A Ctrl-C that is meant for this process ends its `ps` too, whose silence would say that nothing is running. */
function outputOf(args: string[], tries = 3): string {
  for (const descriptor of reserve.splice(0)) closeSync(descriptor);
  const { stdout, stderr, status, signal, error } = spawnSync("/bin/ps", args, {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  fillReserve();
  if (error) throw error;
  if (signal && tries > 1) return outputOf(args, tries - 1);
  // It exits with 1 if none of the pids exists.
  if (status === 0 || (status === 1 && args.includes("-p"))) return stdout;
  throw new Error(`/bin/ps could not list the processes: ${signal ?? stderr.trim()}`);
}

function fillReserve(): void {
  try {
    while (reserve.length < DESCRIPTORS_FOR_PS) reserve.push(openSync("/dev/null", "r"));
  } catch (error) {
    if (codeOf(error) !== "EMFILE" && codeOf(error) !== "ENFILE") throw error;
  }
}
