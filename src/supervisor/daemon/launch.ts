import { spawn } from "node:child_process";
import { once } from "node:events";
import { BroodError, messageOf } from "../../failures/errors.js";
import type { Environment } from "../../lifecycle/driver.js";
import { builtFile } from "../../package.js";
import { withoutAgentVariables } from "../../system/environment.js";
import { PATIENCE_MS, unreachable } from "./dial.js";
import { fromWire, type WireError } from "./wire.js";

/** The one line that a starting daemon prints. Without an error, some daemon is listening: it or a rival. */
export interface Verdict {
  error?: WireError;
}

/**
 * Starts a daemon, and resolves when one listens or this one has died without a word, as it does when it is killed.
 * The shell in between gets a session of its own and exits at once, so the daemon is neither a descendant nor a
 * session-mate of this process, and ending this tree leaves it alone.
 */
export async function launch(home: string, env: Environment): Promise<void> {
  const daemon = [process.execPath, builtFile("surfaces/servers/daemon.js"), home];
  const options = { cwd: "/", env: withoutAgentVariables(env), detached: true };
  const shell = spawn("/bin/sh", ["-c", '"$@" &', "sh", ...daemon], { ...options, stdio: ["ignore", "pipe", "pipe"] });
  // One that could not be spawned may have no pipes.
  if (shell.pid === undefined) throw died(messageOf((await once(shell, "error"))[0]));
  let printed = "";
  let complaint = "";
  let timer: NodeJS.Timeout | undefined;
  try {
    const verdict = await new Promise<Verdict>((resolve, reject) => {
      timer = setTimeout(() => reject(unreachable(home, `it did not start in ${PATIENCE_MS / 1000} s`)), PATIENCE_MS);
      shell.stdout.setEncoding("utf8").on("data", (text: string) => {
        printed += text;
        // Whatever NODE_OPTIONS preloads may print too.
        const line = /^verdict (.*)\n/m.exec(printed)?.[1];
        if (line) resolve(JSON.parse(line));
      });
      shell.stderr.setEncoding("utf8").on("data", (text: string) => {
        complaint += text;
      });
      shell.once("close", () => (complaint.trim() ? reject(died(complaint.trim().slice(-2000))) : resolve({})));
    });
    if (verdict.error) throw fromWire(verdict.error);
  } finally {
    clearTimeout(timer);
    shell.stdout.destroy();
    shell.stderr.destroy();
  }
}

function died(reason: string): BroodError {
  return new BroodError("unavailable", `The daemon could not start: ${reason}`);
}
