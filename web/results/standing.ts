import { isLive } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";

/** Whether the child has ended with a worktree, which is kept only while it holds work. */
export function hasWork({ child, outcome, step }: Standing): boolean {
  return !isLive(child.state) && child.worktree !== undefined && (step !== undefined || outcome === "failed");
}
