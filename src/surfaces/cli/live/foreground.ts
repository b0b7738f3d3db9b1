import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Whether a person can be shown progress that is redrawn. */
export function isWatched(): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb" && inForeground();
}

/** Whether the terminal is ours: not so after `&` or `bg`, or under a script's `timeout`. */
export function inForeground(): boolean {
  const [group, terminalGroup] = groups();
  // With no terminal, Linux gives -1 and macOS 0.
  return terminalGroup === group || Number(terminalGroup) <= 0;
}

/** This process's group, and the one that has its terminal. */
function groups(): (string | undefined)[] {
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("/bin/ps", ["-o", "pgid=", "-o", "tpgid=", "-p", `${process.pid}`]);
    return String(stdout).trim().split(/\s+/);
  }
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , group, , , terminalGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return [group, terminalGroup];
}
