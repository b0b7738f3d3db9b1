import { spawnSync } from "node:child_process";
import { findProgram } from "../../config/find-program.js";
import { BroodError } from "../../lifecycle/failures/errors.js";

const PROBE_LIMIT = 10_000;
const ISOLATION = "--unshare-pid --unshare-ipc --die-with-parent --new-session --cap-drop ALL".split(" ");
const SYSTEM = "--ro-bind / / --proc /proc --dev /dev".split(" ");

/** What a sandboxed process finds at a path, and below it. All that no mount covers is read-only. */
export interface Mount {
  /** What is written to an `empty` folder ends with the sandbox. */
  kind: "writable" | "read-only" | "empty" | "hidden-folder" | "hidden-file";
  path: string;
  /** Where it is outside, if that is elsewhere. */
  from?: string;
}

let working: string | undefined;

/** The command that runs this one in a sandbox. Each mount covers those before it. */
export function inBubblewrap(command: string[], cwd: string, mounts: Mount[]): string[] {
  // Last, since a mount inside such a folder needs a place made for it.
  const seals = mounts.flatMap(({ kind, path }) => (kind === "hidden-folder" ? ["--remount-ro", path] : []));
  const view = [...SYSTEM, ...mounts.flatMap(argumentsFor), ...seals];
  return [requireBubblewrap(), ...ISOLATION, ...view, "--chdir", cwd, "--", ...command];
}

/** The program, once it has been seen to work. It is found by this process's PATH, which no child can change. */
export function requireBubblewrap(): string {
  working ??= probe();
  return working;
}

function probe(): string {
  if (process.platform !== "linux") throw unavailable("it needs Linux. Use a Linux container or virtual machine");
  const program = findProgram("bwrap", { env: process.env, cwd: "/" });
  if (!program) {
    throw unavailable("bwrap is not on the supervisor's PATH. Install it, as with `apt install bubblewrap`");
  }
  const options = { cwd: "/", encoding: "utf8", timeout: PROBE_LIMIT } as const;
  const { status, stderr, error } = spawnSync(program, [...ISOLATION, ...SYSTEM, "/bin/sh", "-c", ":"], options);
  if (status === 0) return program;
  const cause = error?.message ?? stderr.trim();
  throw unavailable(`${program} failed (${cause}). Have the system or the container allow it user namespaces`);
}

function unavailable(reason: string): BroodError {
  return new BroodError("refused", `There is no sandbox here: ${reason}, or run unconfined with --no-sandbox.`);
}

function argumentsFor({ kind, path, from = path }: Mount): string[] {
  switch (kind) {
    case "writable":
      return ["--bind", from, path];
    case "read-only":
      return ["--ro-bind-try", from, path];
    case "empty":
      return ["--tmpfs", path];
    case "hidden-folder":
      return ["--perms", "0700", "--tmpfs", path];
    case "hidden-file":
      // No device can be opened through such a mount.
      return ["--ro-bind", "/dev/null", path];
  }
}
