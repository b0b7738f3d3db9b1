// What the command and the library share of `plan`.
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { BroodError, messageOf } from "../failures/errors.js";
import { checklistOf, DRAFT_SCHEMA, type Draft, promptForDraft } from "../plans/draft.js";
import { plainPlanIn } from "../plans/index.js";
import type { Report } from "../records.js";
import type { Requests } from "../supervisor/api.js";

export interface DraftedPlan {
  /** Where the plan is. It is missing if the agent's run did not complete. */
  file?: string;
  tasks: { key: string; title: string; after: string[]; check?: string }[];
  report: Report;
}

/** The agent's side: each gives the report of one run. */
export interface Drafter {
  start(request: Requests["spawn"]): Promise<Report>;
  send(id: string, prompt: string): Promise<Report>;
}

/** Has a read-only agent draft a plan, and writes that to a file which does not exist yet. */
export async function draftPlan(drafter: Drafter, goal: string, file: string): Promise<DraftedPlan> {
  if (goal.trim() === "") throw new BroodError("usage", "The goal is empty. Say what the plan is to achieve.");
  if (existsSync(file))
    throw new BroodError("usage", `${file} exists already. Move it away, or name another file with -o.`);
  if (!existsSync(dirname(file))) throw new BroodError("usage", `There is no folder ${dirname(file)}. Make it first.`);
  const terms = { schema: DRAFT_SCHEMA, readOnly: true, delegate: false, permissionTimeout: 0 };
  let report = await drafter.start({ ...terms, prompt: promptForDraft(goal), description: `Plan: ${goal}` });
  // No schema can say that the keys differ, and that the order has no circle.
  const fault = report.state === "completed" && faultIn(report.output as Draft);
  if (fault)
    report = await drafter.send(
      report.child,
      `The plan cannot be run: ${fault}\n\nGive the whole plan again, with that put right.`,
    );
  if (report.state !== "completed") return { tasks: [], report };

  const text = checklistOf(report.output as Draft);
  await writeFile(file, text, { flag: "wx" }).catch((error: unknown) => {
    throw new BroodError(
      "usage",
      `Cannot write ${file}: ${messageOf(error)}. \`brood logs ${report.child}\` has the plan.`,
    );
  });
  const tasks = plainPlanIn(file, text)?.tasks ?? [];
  return { file, tasks: tasks.map(({ key, title, after, check }) => ({ key, title, after, check })), report };
}

function faultIn(draft: Draft): string | undefined {
  try {
    return void plainPlanIn("the draft", checklistOf(draft));
  } catch (error) {
    return messageOf(error).replace(" Nothing was started.", "");
  }
}
