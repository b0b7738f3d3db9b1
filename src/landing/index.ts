// What the layers above build on. The way of a change reads top to bottom in pipeline.ts.
export { attemptEnded, attemptOf, stopAttempt } from "./attempts.js";
export { tryOnCommit } from "./checks/scratch.js";
export { judgeBeforeCompletion, noteRunStarted } from "./from-run.js";
export type { Allowance } from "./gates/guard/inspect.js";
export { declarationOf, endTask, wasBlockedIn } from "./gates/result.js";
export { mergeChildren, mergeInput } from "./merge.js";
export { cancelMerges, isLanding, requestedMerge, requestMerge, resumeRequests } from "./on-request.js";
export { GATES, wasKeptOut } from "./pipeline.js";
export { checkoutWith } from "./queue/checkout-with.js";
export { holdsWorkOf } from "./queue/combine.js";
export * from "./queue/commits.js";
export * from "./queue/entries.js";
export { MOVES_TABLE, settleAllMoves } from "./queue/moves.js";
export { type LineProgress, mergeQueue } from "./queue/queue.js";
export type { PlanOptions } from "./queue/tick.js";
export { secretsInChange } from "./secrets.js";
export * from "./verdicts.js";
