export type { Work, Yield } from "./agents/function/session.js";
export type { AgentSettings } from "./config/settings.js";
export type { PermissionMode } from "./config/values.js";
export { BroodError, type ErrorCode, RunFailure } from "./failures/errors.js";
export type { Failure, FailureKind } from "./failures/failure.js";
export type { Event, Request } from "./features/events/index.js";
export type { Pruned } from "./features/prune/index.js";
export type { Hit } from "./features/search/index.js";
export type { TeamTask } from "./features/team/index.js";
export type { Spending } from "./features/usage/index.js";
export { frame } from "./frame.js";
export type {
  AgentMessage,
  Child,
  Delivery,
  Evidence,
  Job,
  Merge,
  Message,
  PullRequest,
  Report,
  Task,
  TaskOutcome,
  Usage,
  Verdict,
  Waiting,
} from "./records.js";
export type { Promoted } from "./supervisor/api.js";
export { type Agent, type AgentTurn, defineAgent } from "./surfaces/library/agent.js";
export type { Brood } from "./surfaces/library/brood.js";
export type { EventsOptions } from "./surfaces/library/events.js";
export type { Duration, Handle, Spawn, SpawnOptions } from "./surfaces/library/handle.js";
export type { InboxOptions } from "./surfaces/library/inbox.js";
export type { JobHandle } from "./surfaces/library/job.js";
export type { MapOptions } from "./surfaces/library/map.js";
export { connect, openSupervisor, type SupervisorOptions } from "./surfaces/library/open.js";
export type { InitOptions, PlanOptions, WorkOptions } from "./surfaces/library/plans.js";
export type { PullRequestOptions } from "./surfaces/library/pull-requests.js";
export type { RetryOptions, Run } from "./surfaces/library/run.js";
export type { TypedReport } from "./surfaces/library/schema.js";
export type { Tool, Tools } from "./surfaces/mcp/tools/index.js";
export type { Diff } from "./worktrees/index.js";
