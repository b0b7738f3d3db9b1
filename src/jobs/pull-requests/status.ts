import type { Core } from "../../features/feature.js";
import { isFollowing } from "./follow/follower.js";
import { followRowOf, openRowsOf, pullRowsOf } from "./tables.js";

export interface PullRequestStatus {
  /** Those that were open at the last look, each with what has been left to the person. */
  pullRequests: { url: string; notes: string[] }[];
  /** What has been left to the person of those that have ended. */
  missed: string[];
  isFollowed: boolean;
  /** Why they are followed no longer, unless the person stopped that. */
  interruption?: string;
}

export function pullRequestStatus(core: Core, job: string): PullRequestStatus {
  const pullRequests = openRowsOf(core, job).map(({ pull, notes = [] }) => ({ url: pull.url, notes }));
  const missed = pullRowsOf(core, job).flatMap(({ pull, notes = [] }) => (pull?.state === "open" ? [] : notes));
  const isFollowed = isFollowing(core, job);
  const row = isFollowed || !pullRequests[0] ? undefined : followRowOf(core, job);
  return {
    pullRequests,
    missed,
    isFollowed,
    interruption: row && (row.reason ?? "The daemon was ended, and no token is stored."),
  };
}
