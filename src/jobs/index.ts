// What the supervisor builds on. A task starts in place.ts, and outcome.ts says where it stands.

export { taskBriefing } from "./briefing.js";
export * from "./job-status.js";
export * from "./jobs.js";
export { childrenWithKey } from "./keys.js";
export { lostAmong } from "./lost-work.js";
export { rowsArePlaced } from "./map/in-steps.js";
export type { Preflight } from "./map/preflight.js";
export { type Mapped, mapInput, startMap } from "./map/start.js";
export * from "./morning.js";
export { adoptMovedJobs } from "./moved.js";
export { WAITS_TABLE, waitForEarlier } from "./order.js";
export * from "./outcome.js";
export { pauseOnSharedFault } from "./pause.js";
export { placeFollowUp } from "./place.js";
export * from "./plan-jobs.js";
export * from "./progress.js";
export * from "./pull-requests/index.js";
export { dropTasks, landedAfter } from "./rebuild/drop.js";
export { rebaseJob } from "./rebuild/rebase.js";
export { keysOf } from "./rebuild/request.js";
export { retry } from "./retry.js";
export { placeChild } from "./spawn.js";
export { statusMarkdown } from "./status-markdown.js";
export * from "./tasks.js";
