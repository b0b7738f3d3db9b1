import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { systemTable } from "../../../system/find-members.js";
import { keyOf } from "../../../system/process-key.js";
import type { Identity } from "../../../system/table.js";

const SHELL = /^-?(?:sh|ash|dash|bash|zsh|ksh|fish|nu|csh|tcsh)$/;
const LAUNCHER =
  /^(?:npm|npx|pnpm|pnpx|yarn|bunx|corepack|volta|mise|asdf|timeout|brood)(?:-cli|-[\d.]+)?(?:\.[cm]?js)?$/;

/**
 * The outside agent that started this process: the nearest one above that is neither a shell nor a package manager.
 * The search never goes past a program that it does not know, which might be an agent that another agent started.
 */
export function findHost(): Identity {
  let host = identify(process.ppid);
  while (host.parent > 0 && isWrapper(host.pid)) host = identify(host.parent);
  return host;
}

export function ownKey(): string {
  return keyOf(identify(process.pid));
}

/** A process that is gone, or hidden as a container's parent is, has no parent and is never found running. */
function identify(pid: number): Identity & { parent: number } {
  return systemTable.read([pid])[0] ?? { pid, started: 0, parent: 0 };
}

function isWrapper(pid: number): boolean {
  const [program = "", script = ""] = commandOf(pid).map((word) => basename(word));
  return SHELL.test(program) || LAUNCHER.test(program === "node" ? script : program);
}

function commandOf(pid: number): string[] {
  if (process.platform !== "linux") {
    return spawnSync("/bin/ps", ["-ww", "-o", "command=", "-p", `${pid}`], { encoding: "utf8" }).stdout.split(/\s/);
  }
  try {
    const words = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").filter(Boolean);
    // npm overwrites its arguments with one title, such as "npm exec brood".
    return words.length === 1 ? words.flatMap((title) => title.split(" ")) : words;
  } catch {
    return [];
  }
}
