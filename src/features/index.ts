import { autoResume } from "./auto-resume/index.js";
import { budget } from "./budget/index.js";
import { buriedAnswer } from "./buried-answer/index.js";
import { coordinator } from "./coordinator/index.js";
import { definitions } from "./definitions/index.js";
import { editor } from "./editor/index.js";
import { effort } from "./effort/index.js";
import { events } from "./events/index.js";
import { fallback } from "./fallback/index.js";
import { fork } from "./fork/index.js";
import { keepAwake } from "./keep-awake/index.js";
import { knownLimits, parking } from "./limits/index.js";
import { metadata } from "./metadata/index.js";
import { notify } from "./notify/index.js";
import { outputLimit } from "./output-limit/index.js";
import { permissions } from "./permissions/index.js";
import { prune } from "./prune/index.js";
import { requests } from "./requests/index.js";
import { resumeCommand } from "./resume-command/index.js";
import { sandbox } from "./sandbox/index.js";
import { search } from "./search/index.js";
import { team } from "./team/index.js";
import { tracing } from "./tracing/index.js";
import { usage } from "./usage/index.js";

/** Their hooks are called in this order, before the steps of worktrees and gates. A reason for a place is beside it. */
export const FEATURES = [
  tracing, // First, so that its spans cover what the others do.
  outputLimit,
  effort,
  coordinator, // Makes its child read-only, which permissions then enforces.
  permissions, // Plans the policy that a fallback may narrow.
  usage, // Adds to the ledger that the budget then reads.
  budget,
  knownLimits, // Hears of a limit before anyone recovers from it.
  sandbox,
  definitions, // Needs to know whether the child has a sandbox.
  autoResume, // An agent has its tries before another takes over.
  fallback, // Another agent now is better than this one later.
  parking,
  team,
  buriedAnswer,
  editor,
  prune,
  search,
  metadata,
  resumeCommand,
  requests,
  keepAwake,
] as const;

/** Their hooks are called after those steps. */
export const LAST_FEATURES = [
  fork, // Its briefing ends with "the task that follows".
  events, // After all that adds to a report.
  notify, // Hears of a run's end after its event.
] as const;
