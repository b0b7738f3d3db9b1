import { type StdioOptions, spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, fstatSync, openSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { findProgram } from "../config/find-program.js";
import { O_PATH } from "../config/regular-file.js";
import { BroodError } from "../failures/errors.js";
import type { StartOptions } from "./launch.js";
import { realPath } from "./paths.js";

const PROBE_LIMIT = 10_000;
const ISOLATION = "--unshare-pid --unshare-ipc --die-with-parent --new-session --cap-drop ALL".split(" ");
const SYSTEM = "--ro-bind / / --proc /proc --dev /dev".split(" ");
/** A process is handed its further descriptors after its three streams. */
const FIRST_DESCRIPTOR = 3;
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/** What a sandboxed process finds at a path, and below it. All that no mount covers is read-only. */
export interface Mount {
  /** What is written to an `empty` folder ends with the sandbox. What is `protected` is read-only, amid the writable. */
  kind: "writable" | "protected" | "read-only" | "empty" | "hidden-folder" | "hidden-file";
  path: string;
  /** Where it is outside, if that is elsewhere. For what is writable or protected, no link may lead there. */
  from?: string;
}

let working: string | undefined;

/** The same process in a sandbox, to be started within this tick. Each mount covers those before it. */
export function inBubblewrap({ command, cwd, env }: StartOptions, mounts: Mount[]): StartOptions {
  const descriptors: number[] = [];
  queueMicrotask(() => {
    for (const descriptor of descriptors) closeSync(descriptor);
  });
  // Last, since a mount inside such a folder needs a place made for it.
  const seals = mounts.flatMap(({ kind, path }) => (kind === "hidden-folder" ? ["--remount-ro", path] : []));
  const view = [...SYSTEM, ...mounts.flatMap((mount) => argumentsFor(mount, descriptors)), ...seals];
  const bubblewrap = [requireBubblewrap(), ...ISOLATION, ...view, "--chdir", cwd];
  return { command: [...bubblewrap, "--", ...command], cwd, env, descriptors };
}

/** The program, once it has been seen to work. It is found by this process's PATH, which no child can change. */
export function requireBubblewrap(): string {
  working ??= probe();
  return working;
}

function probe(): string {
  if (process.platform !== "linux") throw unavailable("it needs Linux. Use a Linux container or virtual machine");
  const program = findProgram("bwrap", { env: process.env, cwd: "/" });
  if (!program)
    throw unavailable("bwrap is not on the supervisor's PATH. Install it, as with `apt install bubblewrap`");
  const trial = [...ISOLATION, ...SYSTEM, "--bind-fd", `${FIRST_DESCRIPTOR}`, "/tmp", "/bin/sh", "-c", ":"];
  const folder = openSync("/tmp", "r");
  const stdio: StdioOptions = ["ignore", "ignore", "pipe", folder];
  const options = { cwd: "/", encoding: "utf8", timeout: PROBE_LIMIT, stdio } as const;
  const { status, stderr, error } = spawnSync(program, trial, options);
  closeSync(folder);
  if (status === 0) return program;
  if (stderr?.includes("Unknown option")) throw unavailable(`${program} is too old. Install bubblewrap 0.10 or later`);
  const cause = error?.message ?? stderr.trim();
  throw unavailable(`${program} failed (${cause}). ${adviceFor(program, cause)}`);
}

/** AppArmor lets the namespace be made, and denies the first thing that is done in it. A container may hide its switch. */
function adviceFor(program: string, cause: string): string {
  const isRestricted = existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
  if (!isRestricted && !/setting up [ug]id map: Permission denied|RTM_NEWADDR/.test(cause)) {
    return "Have the system or the container allow it user namespaces";
  }
  const profile = `abi <abi/4.0>, profile bwrap ${realPath(program)} flags=(unconfined) { userns, }`;
  const command = `echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
  return (
    `AppArmor keeps it from using user namespaces, as on Ubuntu from 24.04. Allow that with \`${command}\`. ` +
    "On a CI runner, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` will do. Do either"
  );
}

function unavailable(reason: string): BroodError {
  return new BroodError("refused", `There is no sandbox here: ${reason}, or run unconfined with --no-sandbox.`);
}

function argumentsFor({ kind, path, from = path }: Mount, descriptors: number[]): string[] {
  switch (kind) {
    case "writable":
      return ["--bind-fd", open(from, O_PATH, descriptors).number, path];
    case "protected": {
      const { number, stats } = open(from, constants.O_RDONLY | constants.O_NONBLOCK, descriptors);
      if (!stats.isFile()) return ["--ro-bind-fd", number, path];
      // A copy, since git may replace its config before that is mounted.
      return ["--perms", (stats.mode & 0o777).toString(8), "--ro-bind-data", number, path];
    }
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

/** Another sandbox can swap a path for a link at any moment. What is open, and was at that path, stays what it is. */
function open(path: string, flags: number, descriptors: number[]): { number: string; stats: Stats } {
  const descriptor = openSync(path, flags);
  const number = `${FIRST_DESCRIPTOR + descriptors.length}`;
  descriptors.push(descriptor);
  const found = readlinkSync(`/proc/self/fd/${descriptor}`);
  if (found === path || found === `${path} (deleted)`) return { number, stats: fstatSync(descriptor) };
  throw new BroodError("refused", `${path} has become a link, so a sandbox will not open it. Put it back.`);
}
