import { resolveFrom } from "../config/working-directory.js";
import type { Call, Core } from "../features/feature.js";
import { BroodError, printable } from "../lifecycle/index.js";
import { isInside, realPath } from "../system/paths.js";
import { worktreeAround } from "../worktrees/index.js";

/** The real path of a `cwd` that a model gave, which must lie in its own directory or worktree. */
export function directoryWithin(call: Call & Core, given: string): string {
  const own = realPath(call.cwd);
  const bounds = worktreeAround(call, own)?.path ?? own;
  const cwd = realPath(resolveFrom(call.cwd, given));
  if (isInside(cwd, bounds)) return cwd;
  throw new BroodError("refused", printable(`cwd: ${cwd} is outside your directory. Give a folder within ${bounds}.`));
}
