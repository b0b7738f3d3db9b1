import { Git } from "../agents/process/git.js";
import { requireTemporal } from "../agents/remote/packages.js";
import type { Settings } from "../config/settings.js";
import type { Environment } from "../lifecycle/driver.js";
import { BroodError } from "../lifecycle/failures/errors.js";
import type { ChildRow } from "../lifecycle/store.js";
import type { Parsed } from "./requests.js";

/** The queue that a request asks for, if it asks for one. */
export function queueFor(
  request: Parsed["spawn"],
  parent: ChildRow | undefined,
  settings: Settings,
): string | undefined {
  if (request.remote === undefined && request.isolation !== "remote") return undefined;
  const queue = request.remote ?? parent?.spec.remote ?? settings.remoteQueue;
  if (queue === undefined) {
    throw new BroodError(
      "usage",
      "No queue of remote workers is set up (the setting remoteQueue). Run it on this machine.",
    );
  }
  if (request.mcpConfig)
    throw new BroodError("usage", "A worker runs only its own commands, so --mcp-config cannot go with --remote.");
  requireTemporal();
  return queue;
}

export function isInRepository(cwd: string, env: Environment): boolean {
  return !Git.in(cwd, env).glance(["rev-parse", "--git-dir"]).stderr.includes("not a git repository");
}
