import { jobs } from "../jobs/index.js";
import { map } from "../jobs/map/index.js";
import { checks } from "../landing/gates/check.js";
import { review } from "../landing/gates/review/index.js";
import { merge } from "../landing/index.js";
import { overview } from "../supervisor/overview/index.js";
import { worktrees } from "../worktrees/index.js";
import { budget } from "./budget/index.js";
import { buriedAnswer } from "./buried-answer/index.js";
import { coordinator } from "./coordinator/index.js";
import { editor } from "./editor/index.js";
import { effort } from "./effort/index.js";
import { events } from "./events/index.js";
import { fallback } from "./fallback/index.js";
import { fork } from "./fork/index.js";
import { knownLimits, parking } from "./limits/index.js";
import { metadata } from "./metadata/index.js";
import { notify } from "./notify/index.js";
import { outputLimit } from "./output-limit/index.js";
import { permissions } from "./permissions/index.js";
import { prune } from "./prune/index.js";
import { requests } from "./requests/index.js";
import { sandbox, sandboxGuard } from "./sandbox/index.js";
import { search } from "./search/index.js";
import { team } from "./team/index.js";
import { tracing } from "./tracing/index.js";
import { confinement } from "./unhonoured/index.js";
import { usage } from "./usage/index.js";

/** Every hook is called in this order. Where a feature's place matters, the reason stands beside it. */
export const FEATURES = [
  tracing, // First, so that its spans cover what the others do.
  sandboxGuard, // Refuses before any other feature has looked at a request.
  outputLimit,
  effort,
  coordinator, // Makes its child read-only, which permissions then enforces.
  permissions, // Plans the policy that a fallback may narrow.
  usage, // Adds up what the two budgets then read.
  map, // Its budget covers all rows, and speaks before the one that sees a single row.
  budget,
  knownLimits, // Hears of a limit before anyone recovers from it, and fails a run before a worktree is made for it.
  worktrees,
  sandbox, // Its bounds follow from where the child works.
  confinement,
  fallback, // Another agent now is better than this one later.
  parking,
  team,
  checks,
  review, // A reviewer sees only work that has passed its checks.
  buriedAnswer,
  fork, // Its briefing ends with "the task that follows".
  editor,
  merge, // After checks and review, since only work that has passed them may land.
  prune,
  search,
  metadata,
  requests,
  events, // After all that adds to a report, and after parking, which a run waits out before it needs a caller.
  notify, // Hears of a run's end after its event, and before that of its job.
  jobs, // Follows the events, and tells of a job's end after its last child's.
  overview, // Follows the events too.
] as const;
