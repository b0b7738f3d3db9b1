import { statSync } from "node:fs";
import { join } from "node:path";
import { checkoutOf } from "../../config/project.js";
import type { Bounds } from "./bounds.js";

/** Tells a child its bounds, so that it does not take them for faults to work around. */
export function briefing(directory: string, { write }: Bounds, branch: string | undefined): string {
  return (
    `You run in a sandbox. You can write only ${[directory, ...write].join(", ")} and /tmp, which is emptied when ` +
    "your run ends. The settings of agents, and git's config and hooks, are read-only, and the user's secrets are " +
    "hidden. The network is open. Your children have the same bounds. Do not try to get past them: if your task " +
    "needs more, say so in your answer." +
    (isKeptFromCommitting(directory, branch) ? " You cannot commit here, so leave your changes in the files." : "")
  );
}

/** `branch` is that of the worktree, if broodkit made it. */
function isKeptFromCommitting(directory: string, branch: string | undefined): boolean {
  if (branch !== undefined) return !branch.startsWith("brood/");
  const top = checkoutOf(directory);
  return top !== undefined && (top !== directory || statSync(join(top, ".git")).isFile());
}
