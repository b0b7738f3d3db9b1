import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

/** Whether a person can be shown progress that is redrawn. */
export function isWatched(): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb" && inForeground();
}

/** Whether the terminal is ours: not so after `&` or `bg`, or under a script's `timeout`. */
export function inForeground(): boolean {
  if (!existsSync("/proc/self/stat")) {
    return spawnSync("ps", ["-o", "stat=", "-p", String(process.pid)], { encoding: "utf8" }).stdout?.includes("+");
  }
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , group, , , terminalGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return terminalGroup === group || terminalGroup === "-1";
}
