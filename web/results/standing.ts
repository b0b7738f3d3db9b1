import { isLive } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";

/** Whether the child has ended with a worktree, which is kept only while it holds work. */
/** Whether its work has stopped short of the branch, so that a person has to look. */
export function isSetback({ outcome }: Pick<Standing, "outcome">): boolean {
  return outcome === "failed" || outcome === "held" || outcome === "blocked";
}

export function hasWork({ child, outcome, step }: Standing): boolean {
  return !isLive(child.state) && child.worktree !== undefined && (step !== undefined || outcome === "failed");
}
