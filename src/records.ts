// What users see of landing and of jobs, and what those add to the lifecycle's records.
import { someOf } from "./failures/some-of.js";
import type { Usage } from "./lifecycle/records.js";

export * from "./lifecycle/records.js";

declare module "./lifecycle/records.js" {
  interface WaitReasons {
    merge: true;
    tasks: true;
    setup: true;
    gate: true;
  }
  interface Waiting {
    /** The gate that is judging its work. */
    gate?: string;
  }
  interface Child {
    /** The job that it is a child of, and the key that it was given there. */
    job?: string;
    key?: string;
    /** Its row in a map, from 1. */
    row?: number;
  }
  interface ReportExtras {
    /** Where the child's work stands, and the command that moves it on. A later merge brings both up to date. */
    outcome?: TaskOutcome;
    next?: string;
    /** Once the guard has passed its work. */
    evidence?: Evidence;
    /** A check that failed on its work and then passed, with what it wrote as it failed. */
    flake?: Flake;
    /** Its row in a map, from 1. */
    row?: number;
    /** With a reviewer: its last verdict, and how many reviews there were. */
    review?: { agent: string; approved: boolean; rounds: number; findings: string };
    /** How the last try to land its work went. It takes the place of `worktree` once that has been merged. */
    merge?: Merge;
  }
}

/** How bringing in one child's work went. Unless it is `merged` or `unchanged`, nothing has changed. */
export type Merge = { child: string; name?: string; branch?: string; warnings?: string[]; dryRun?: true } & MergeResult;

export type MergeResult =
  | { state: "merged"; commit: string; files: string[] }
  | { state: "unchanged" }
  | { state: "conflict"; with: "commits" | "uncommitted"; files: string[] }
  /** With `output` if the branch fails the check by itself. */
  | { state: "refused"; reason: string; output?: string }
  /** The branch's check failed with this child's work. `output` is the end of what it wrote. */
  | { state: "failed"; reason: string; output: string }
  /** One of the child's own gates objects to the work. `output` is what that gate found. */
  | { state: "held"; gate: string; reason: string; output: string }
  /** A child of the job that did not complete. */
  | { state: "skipped"; reason: string };

export type Flake = { summary: string; output: string };

/** What a gate last found of a child's work. */
export interface Verdict {
  gate: string;
  state: "passed" | "failed" | "flaky" | "overruled";
  detail?: string;
}

/** What the tests say of a change: that one of them shows it, nothing, or that they changed along with the behaviour. */
export type Evidence = "proven" | "untested" | "changes-tests";

export type TaskOutcome =
  "waiting" | "working" | "completed" | "landed" | "unneeded" | "held" | "blocked" | "failed" | "cancelled" | "dropped";

/** In the order in which a summary counts them. */
export const OUTCOMES: TaskOutcome[] = [
  "landed",
  "unneeded",
  "dropped",
  "completed",
  "held",
  "blocked",
  "failed",
  "cancelled",
  "working",
  "waiting",
];

/** How many tasks have each outcome. */
export type Outcomes = Partial<Record<TaskOutcome, number>>;

/** Whether a task that was to land needs nothing more. */
export function isOver(outcome: string | null | undefined): boolean {
  return outcome === "landed" || outcome === "unneeded" || outcome === "dropped";
}

/** "297 landed, 3 failed". */
export function tallyOf(counts: Outcomes, word: (outcome: TaskOutcome) => string = String): string {
  return OUTCOMES.flatMap((outcome) => (counts[outcome] ? `${counts[outcome]} ${word(outcome)}` : [])).join(", ");
}

/** One piece of work that a job was asked for. */
export interface Task {
  job: string;
  /** The key that it was given, or else the id of its child. */
  key: string;
  title: string;
  child?: string;
  /** The keys that it waits for directly. */
  after: string[];
  outcome: TaskOutcome;
  /** One line. */
  reason?: string;
  /** The command that moves it on. */
  next?: string;
  /** Where it has landed, or is to land. */
  branch?: string;
  commits?: string[];
  files?: string[];
  evidence?: Evidence;
  verdicts: Verdict[];
  /** With its reviewers and other descendants. */
  usage?: Usage;
  /** The address of the pull request that has its work. */
  pullRequest?: string;
}

/** A branch that `pr` has pushed, with the keys of its tasks. */
export interface PullRequest {
  /** A dry run has none for a new one, and neither has a remote that is on no known forge. */
  url?: string;
  branch: string;
  tasks: string[];
  /** For such a remote: the file that has the title and the body. */
  file?: string;
}

/** A named set of children in one project, counted by their states. */
export interface Job {
  name: string;
  /** The top of the git checkout, or else the directory. */
  project: string;
  createdAt: string;
  usage?: Usage;
  /** The agents whose work the cost leaves out, since they told none and it could not be estimated. */
  uncounted?: string[];
  live: number;
  completed: number;
  failed: number;
  cancelled: number;
  /** How many of them have landed. */
  merged: number;
}

/** Whether the work was left unmerged. */
export function isLeft({ state }: Merge): boolean {
  return state !== "merged" && state !== "unchanged";
}

/** Why work was left unmerged, as one sentence. */
export function reasonOf(merge: Merge): string {
  const { branch = "the branch" } = merge;
  if (merge.state === "held") return merge.reason;
  if ("reason" in merge) return `It was not merged into ${branch}: ${merge.reason.replace(/\.$/, "")}.`;
  if (merge.state !== "conflict") return "";
  const against = merge.with === "commits" ? `conflicts with ${branch}` : "would overwrite your uncommitted work";
  return `It ${against}, in ${someOf(merge.files, 10)}.`;
}
