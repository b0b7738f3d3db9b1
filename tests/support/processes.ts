import { spawnSync } from "node:child_process";

/** Whether a process exists and is not a zombie. It asks `ps`, so that it shares no code with what it checks. */
export function isRunning(pid: number): boolean {
  if (!Number.isInteger(pid) || pid < 1) throw new Error(`Not a pid: ${pid}`);
  const { stdout, error } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  if (error) throw error;
  return /^[^ZX]/.test(stdout.trim());
}
