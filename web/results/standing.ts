import { isLive } from "../../src/lifecycle/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";

/** It has ended, and its worktree holds something that has not landed. */
export function hasWork({ child, merge }: Standing): boolean {
  return (
    !isLive(child.state) && child.worktree !== undefined && merge?.state !== "merged" && merge?.state !== "unchanged"
  );
}
