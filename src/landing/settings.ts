import { join } from "node:path";
import type { Settings } from "../config/settings.js";
import type { Core } from "../features/feature.js";
import type { Environment } from "../lifecycle/index.js";
import { sourceOf, type WorktreePlan } from "../worktrees/index.js";

/** The settings that a worktree's work is judged by. They are those of the user's checkout, and never the child's copy. */
export function settingsOf(core: Core, worktree: WorktreePlan, env: Environment): Settings {
  return core.settings(join(sourceOf(core, worktree), worktree.folder), env);
}
