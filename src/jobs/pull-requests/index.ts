// From a job's branch to pull requests, which reads top to bottom in publish.ts, and their feedback back to the authors.
export { follow, followInBackground, isFollowing, stopFollowing } from "./follow/follower.js";
export { NAME_THE_FORGE } from "./forge/locate.js";
export { type Published, publish } from "./publish.js";
export { type PullRequestStatus, pullRequestStatus } from "./status.js";
export { followRowOf, PULL_REQUEST_TABLES } from "./tables.js";
export { openTarget } from "./target.js";
