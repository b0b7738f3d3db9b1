import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { builtFile } from "../package.js";

/**
 * A shell that blocks on a pipe from this process. However this process dies, the pipe closes and the shell becomes
 * the program that reaps its ledger. It has its own session and no environment, so no marker either.
 */
export class Watchdog {
  private shell?: ChildProcess;

  constructor(private readonly ledgerFolder: string) {}

  /** Starts the shell unless it is running. One that was killed or could not start is replaced by the next call. */
  watch(): void {
    if (this.shell) return;
    const reap = [process.execPath, builtFile("system/reap.js"), this.ledgerFolder];
    const options: SpawnOptions = { cwd: "/", env: {}, detached: true, stdio: ["pipe", "ignore", "ignore"] };
    const shell = spawn("/bin/sh", ["-c", 'read _; exec "$@"', "brood-watchdog", ...reap], options);
    const forget = (): void => {
      if (this.shell === shell) this.shell = undefined;
    };
    shell.on("error", forget).on("exit", forget);
    if (shell.pid === undefined) return;
    shell.unref();
    (shell.stdin as Socket).unref();
    this.shell = shell;
  }

  async stop(): Promise<void> {
    const { shell } = this;
    if (!shell) return;
    shell.ref();
    shell.kill("SIGKILL");
    await once(shell, "close");
  }
}
