import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const LEFT_FOR_SECONDS = "600";

/** Runs a command in the agent's environment and resolves to its stdout, whatever its exit code. */
export async function runCommand([program = "", ...args]: string[], cwd: string, signal: AbortSignal): Promise<string> {
  const child = spawn(program, args, { cwd, signal, stdio: ["ignore", "pipe", "inherit"] });
  const [output] = await Promise.all([text(child.stdout), once(child, "close")]);
  return output;
}

/** Starts a sleeping process and forgets it. The pid file appears whole, so a test may poll for it. */
export async function leaveProcess(how: "child" | "session" | "orphan", pidFile?: string): Promise<void> {
  const pid = how === "orphan" ? await leaveOrphan() : await leaveChild(how === "session");
  if (!pidFile) return;
  writeFileSync(`${pidFile}.part`, String(pid));
  renameSync(`${pidFile}.part`, pidFile);
}

async function leaveChild(detached: boolean): Promise<number | undefined> {
  const child = spawn("sleep", [LEFT_FOR_SECONDS], { detached, stdio: "ignore" });
  await once(child, "spawn");
  return child.pid;
}

async function leaveOrphan(): Promise<number> {
  const shell = spawn("/bin/sh", ["-c", `sleep ${LEFT_FOR_SECONDS} >/dev/null & echo $!`], {
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [pid] = await Promise.all([text(shell.stdout), once(shell, "close")]);
  return Number(pid);
}
