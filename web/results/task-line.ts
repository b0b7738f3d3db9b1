import type { MorningTask, Status } from "../../src/jobs/index.js";
import type { Usage, Verdict } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { nameOf } from "../parts/labels.js";
import type { Terms } from "../parts/landing-button.js";
import { addressOf, linkTo, type Place } from "../selection.js";

/** A row of a table. All that it says of where the work stands is the daemon's. */
export interface TaskLine extends Pick<Status, "outcome" | "reason" | "step" | "output" | "waitsFor"> {
  child: string;
  name: string;
  title: string;
  link: string;
  after: string[];
  marks: string[];
  verdicts: Verdict[];
  terms?: Terms;
  size?: MorningTask["size"];
  usage?: Usage;
  /** It has work in a worktree, which could be merged. */
  hasWork: boolean;
  isAsking?: boolean;
  run?: number;
  /** Changes whenever its work may have. */
  version: string;
}

export function lineOfTask({ task, ...rest }: MorningTask, job: Place, standing?: Standing): TaskLine {
  const { child = "", key, title, outcome, reason, after, verdicts, usage } = task;
  const link = addressOf({ ...job, task: child });
  const name = standing?.child.name ?? key;
  return { ...rest, ...ofChild(standing), child, name, title, link, outcome, reason, after, verdicts, usage };
}

export function lineOfStanding(standing: Standing): TaskLine {
  const { child, project, evidence } = standing;
  const link = child.job ? addressOf({ job: child.job, project, task: child.id }) : linkTo(child.id);
  const about = { child: child.id, name: nameOf(child), title: child.task, link, usage: child.treeUsage };
  return { ...standing, ...ofChild(standing), ...about, after: [], marks: evidence ? [evidence] : [] };
}

/** Whether its work has stopped short of the branch, so that a person has to look. */
export function isSetback({ outcome }: Pick<Standing, "outcome">): boolean {
  return outcome === "failed" || outcome === "held" || outcome === "blocked";
}

/** Whether the child has ended with a worktree, which is kept only while it holds work. */
export function hasWork({ child, outcome, step }: Standing): boolean {
  return step !== "wait" && child.worktree !== undefined && (step !== undefined || outcome === "failed");
}

function ofChild(standing: Standing | undefined): Pick<TaskLine, "hasWork" | "isAsking" | "run" | "version"> {
  const { child, outcome, step, reason } = standing ?? {};
  const version = [child?.run, outcome, step, reason].join();
  return {
    hasWork: standing !== undefined && (hasWork(standing) || outcome === "dropped"),
    run: child?.run,
    isAsking: child?.waiting?.request !== undefined,
    version,
  };
}
