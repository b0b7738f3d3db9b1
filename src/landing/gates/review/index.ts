import { z } from "zod";
import { fallbackTarget, parseAgentAndModel } from "../../../config/values.js";
import { requirePrice } from "../../../features/budget/index.js";
import { amendReport, lastRun } from "../../../features/children.js";
import { option, optionsOf } from "../../../features/feature.js";
import { BroodError, type ChildRow, decide, type Report, record, reportId, spend } from "../../../lifecycle/index.js";
import type { Change } from "../../../worktrees/index.js";
import { type Attempt, defineGate, type Finding } from "../../gate.js";
import { cleanerOf } from "../../secrets.js";
import { latestVerdict } from "../../verdicts.js";
import { markStart } from "./material.js";
import { bounded } from "./prompt.js";
import { askReviewer } from "./reviewer.js";

interface ReviewOptions {
  /** "AGENT" or "AGENT:MODEL". */
  review?: string;
  rounds?: number;
}

const reviewOf = (child: ChildRow): ReviewOptions => optionsOf<ReviewOptions>(child);

/** Has a second agent approve the work. What that agent finds is the author's next turn. */
export const reviewGate = defineGate({
  name: "review",
  failure: "review",
  options: {
    review: option(fallbackTarget, {
      flag: "--review <agent[:model]>",
      help: "an agent that must approve its work, and whose findings it mends",
      keep: "own",
    }),
    rounds: option(z.int().positive(), {
      flag: "--rounds <count>",
      help: "fail after this many reviews without approval (default: 3)",
      keep: "own",
    }),
  },
  termsOf: ({ core, child }) => reviewOf(core.life.child(child)).review,
  tries: ({ core, child }) => reviewOf(core.life.child(child)).rounds ?? 3,
  order: () => "Mend what it found, or say why it is mistaken. Your work is then reviewed again.",

  judge: (attempt, change, schedule) => schedule(() => judgeByReview(attempt, change)),

  hooks(core) {
    const { life } = core;
    return {
      plan(draft) {
        const { request, cwd, env, settings } = draft;
        if (request.review === undefined) {
          if (request.rounds === undefined) return;
          throw new BroodError("usage", "--rounds counts reviews. Give --review AGENT too.");
        }
        const { agent, model } = parseAgentAndModel(request.review);
        const reviewer = core.chooseAgent(agent, { cwd, env, settings });
        requirePrice(life, reviewer, model ?? reviewer.model, draft);
      },
      /** After a crash nobody waits for a reviewer any more, and its review is done again. */
      runStarted(run, takenUp) {
        if (takenUp && life.child(run.child.id).spec.partOfParent) decide(life, run, { state: "cancelled" });
      },
      beforeSession: (run) => (reviewOf(life.child(run.child.id)).review ? markStart(core, run) : undefined),
      /** An approval is of the work as it stood. */
      turnStarted(run) {
        const last = run.row.extras?.review;
        if (last?.approved) run.report({ review: { ...last, approved: false } });
      },
      runEnded(run) {
        const child = life.child(run.child.id);
        // A verdict reaches the author as an objection or not at all, never as a report.
        const item = child.spec.partOfParent && life.store.item(reportId({ child: child.id, run: run.row.number }));
        if (item) spend(life.store, item);

        // A run may complete on an earlier approval, if its work is still the same.
        const { review } = reviewOf(child);
        if (!review || run.row.outcome?.state !== "completed") return;
        const verdict = latestVerdict(core, child.id, "review");
        if (verdict?.state !== "passed") return;
        const { agent } = parseAgentAndModel(review);
        const earlier = run.row.extras?.review ?? { agent, rounds: 1, findings: verdict.details ?? "" };
        amendReport(life, run.row, { review: { ...earlier, approved: true } });
      },
    };
  },
});

async function judgeByReview(attempt: Attempt, change: Change | undefined): Promise<Finding> {
  const { core, child, run } = attempt;
  const target = parseAgentAndModel(reviewOf(core.life.child(child)).review ?? "");

  const { rounds = 0, findings: earlier = "" } = lastRun(core.life, core.life.child(child))?.extras?.review ?? {};
  putOnReport(attempt, { agent: target.agent, approved: false, rounds, findings: earlier });
  const { agent, approved, findings: whole } = await askReviewer(attempt, change, target);
  const findings = bounded(await (await cleanerOf(attempt))(whole));
  putOnReport(attempt, { agent, approved, rounds: rounds + 1, findings });
  if (!approved) {
    const summary = `The reviewer, ${agent}, did not approve the work.`;
    return { state: "failed", summary, details: findings.trim() || "It gave no reason." };
  }
  if (run) record(core.life, run, { kind: "notice", text: `${agent} approved the work.` });
  return { state: "passed", details: findings };
}

function putOnReport({ core: { life }, child }: Attempt, review: Report["review"]): void {
  amendReport(life, lastRun(life, life.child(child)), { review });
}
