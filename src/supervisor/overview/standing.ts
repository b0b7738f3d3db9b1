import { lastRun } from "../../features/children.js";
import type { Call, Core } from "../../features/feature.js";
import { jobsWhere, type Status, statusOf, taskOf } from "../../jobs/index.js";
import { shownVerdicts, termsOf } from "../../landing/index.js";
import type { Child, Report } from "../../lifecycle/index.js";
import type { Verdict } from "../../records.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** When its first turn began, after any wait for a slot. */
    workingSince?: number;
    /** A person has seen how it ended, and wants no reminder. */
    dismissed?: true;
  }
}

/** A child, with where its work stands. */
export interface Standing extends Status, Pick<Report, "review" | "merge"> {
  child: Child;
  /** A later child has a higher one. */
  position: number;
  /** The project of its job. */
  project?: string;
  verdicts: Verdict[];
  /** The branch and the check that were last asked for its work. */
  terms?: { branch: string; check?: string };
  dismissed?: true;
}

export function standingsOf(call: Call & Core, ids: string[]): Standing[] {
  const { life, database } = call;

  const projects = new Map(jobsWhere(call).map(({ id, project }) => [id, project]));
  const sql = "SELECT id, rowid AS position FROM children WHERE id IN (SELECT value FROM json_each(?))";
  return database.all<{ id: string; position: number }>(sql, JSON.stringify(ids)).map(({ id, position }) => {
    const row = life.child(id);
    const run = lastRun(life, row);
    return {
      ...statusOf(call, row),
      child: call.view(id),
      position,
      project: projects.get(taskOf(call, row)?.job ?? ""),
      verdicts: shownVerdicts(call, id).map(({ gate, state }) => ({ gate, state })),
      terms: termsOf(call, id),
      review: run?.extras?.review,
      merge: run?.extras?.merge,
      dismissed: run?.dismissed,
    };
  });
}
