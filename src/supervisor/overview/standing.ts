import { lastRun } from "../../features/children.js";
import { type Call, type Core, optionsOf } from "../../features/feature.js";
import { jobOf, jobsWhere } from "../../jobs/index.js";
import type { Checks } from "../../landing/gates/check.js";
import type { Child, ChildRow, Lifecycle, Merge, Report, RunRow } from "../../lifecycle/index.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** When its first turn began, after any wait for a slot. */
    workingSince?: number;
    /** How the last try to merge its work went, whoever asked for that. */
    verdict?: Merge;
    /** A person has seen how it ended, and wants no reminder. */
    dismissed?: true;
  }
}

/** A child, with what its current or last run has come to. */
export interface Standing extends Pick<Report, "review" | "merge"> {
  child: Child;
  /** A later child has a higher one. */
  position: number;
  /** That of its job. */
  project?: string;
  check?: "passed" | "failed";
  dismissed?: true;
}

export function standingsOf(call: Call & Core, ids: string[]): Standing[] {
  const { life, database } = call;
  database.flush();
  const projects = new Map(jobsWhere(call).map(({ id, project }) => [id, project]));
  const sql = "SELECT id, rowid AS position FROM children WHERE id IN (SELECT value FROM json_each(?))";
  return database.all<{ id: string; position: number }>(sql, JSON.stringify(ids)).map(({ id, position }) => {
    const row = life.child(id);
    const run = lastRun(life, row);
    return {
      child: call.view(id),
      position,
      project: projects.get(jobOf(row) ?? ""),
      check: run && checkOf(row, run),
      review: run?.extras?.review,
      merge: run?.verdict ?? run?.extras?.merge,
      dismissed: run?.dismissed,
    };
  });
}

export function noteOnLastRun(life: Lifecycle, child: string, fields: Partial<RunRow>): void {
  const run = lastRun(life, life.child(child));
  if (run) life.store.saveRun(Object.assign(run, fields));
}

function checkOf(child: ChildRow, { outcome, accepted, generation }: RunRow): Standing["check"] {
  if (outcome?.state === "failed" && outcome.error.kind === "check") return "failed";
  return optionsOf<Checks>(child).check !== undefined && accepted === generation ? "passed" : undefined;
}
