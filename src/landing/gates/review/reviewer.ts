import { validate } from "../../../config/validate.js";
import { type AgentAndModel, parseAgentAndModel } from "../../../config/values.js";
import { messageOf, RunFailure, runFailure } from "../../../failures/index.js";
import { isUnattended } from "../../../features/children.js";
import { agentsOf } from "../../../features/fallback/index.js";
import { optionsOf } from "../../../features/feature.js";
import type { ChildRow, FailureKind, Report, Run } from "../../../lifecycle/index.js";
import { abortable, cancelTrees, record, reportOf, spawn } from "../../../lifecycle/index.js";
import type { Change } from "../../../worktrees/index.js";
import type { Attempt } from "../../gate.js";
import { materialOf } from "./material.js";
import { promptFor } from "./prompt.js";

declare module "../../../lifecycle/store.js" {
  interface RunRow {
    /** Why its reviewer gave no verdict. */
    reviewerFailure?: FailureKind;
  }
}

/** The `agent` is the one that was named, or a fallback that took over from it. */
type Review = { agent: string; approved: boolean; findings: string };

const REVIEW = {
  type: "object",
  properties: { approved: { type: "boolean" }, findings: { type: "string" } },
  required: ["approved", "findings"],
};
/** An approval within other text may be only an example, or a quotation. So it counts only as the whole message. */
const REFUSAL = { type: "object", properties: { approved: { const: false } } };

const NO_VERDICT = "Its work is kept. Put that right, then send a follow-up, which is reviewed anew.";
/** This is longer than the reviewer's own releases take, of which one removes a worktree. */
const RELEASE_LIMIT = 150_000;

/** Has a reviewer judge the change. Throws the author's failure if it gives no verdict. */
export async function askReviewer(attempt: Attempt, change: Change | undefined, by: AgentAndModel): Promise<Review> {
  const { core, scope, run } = attempt;
  const goOn = run?.waitOn({ on: "children", gate: "review" }, false);
  try {
    const { child, ended } = await startReviewer(attempt, change, by).catch((error: unknown) => {
      throw runFailure("review", `The review could not begin: ${messageOf(error)}`, NO_VERDICT);
    });
    await abortable(ended, scope.signal);
    const report = reportOf(core.life.store, { child: child.id, run: 1 });
    if (report.state === "failed") run?.save({ reviewerFailure: report.error.kind });
    return reviewIn(report);
  } finally {
    goOn?.();
  }
}

/** Starts a read-only child of the author in the foreground. In git, it works in a copy that is then thrown away. */
async function startReviewer(attempt: Attempt, change: Change | undefined, target: AgentAndModel): Promise<Run> {
  const { core, scope, run: author } = attempt;
  const { life } = core;
  const material = await materialOf(attempt, change);
  const call = core.callAs(attempt);
  const reviewsForLanding = !author || isUnattended(life.child(attempt.child));
  const request = validate(call.spawnInput, {
    ...target,
    prompt: await promptFor(attempt, change, material?.diff),
    description: `Review the work of ${attempt.child}`,
    schema: REVIEW,
    readOnly: true,
    delegate: false,
    fallback: reviewsForLanding ? standInsFor(life.child(attempt.child)) : [],
  });
  const plan = await call.prepareSpawn(request, material && { base: material.files, disposable: true });
  scope.signal.throwIfAborted();

  const { child, prompt, by } = plan();
  const options = { ...child.spec.options, schemaInProse: REFUSAL, inTeam: false, reviewsForLanding };
  const { run } = spawn(life, { ...child, spec: { ...child.spec, partOfParent: true, options } }, prompt, by);
  const { id } = run.child;
  // However the attempt ends, its reviewer has ended first.
  scope.defer(() => cancelTrees(life, [id]), RELEASE_LIMIT);
  if (author) record(life, author, { kind: "notice", text: `${target.agent} is reviewing the work, as ${id}.` });
  return run;
}

/** The author's fallbacks, less each agent that has had a hand in the work, since nobody approves their own work. */
function standInsFor(author: ChildRow): string[] {
  const { fallback = [] } = optionsOf<{ fallback?: string[] }>(author);
  return fallback.filter((target) => !agentsOf(author).includes(parseAgentAndModel(target).agent));
}

function reviewIn(report: Report): Review {
  if (report.state === "completed") return { ...(report.output as Review), agent: report.agent };
  const who = `The reviewer, ${report.agent} (${report.child}),`;
  if (report.state === "cancelled") throw runFailure("review", `${who} was cancelled.`, NO_VERDICT);
  const { kind, message } = report.error;
  if (kind === "budget") throw new RunFailure(report.error);
  throw runFailure("review", `${who} failed (${kind}): ${message}`, NO_VERDICT);
}
