import { z } from "zod";
import { fallbackTarget, parseAgentAndModel } from "../../../config/values.js";
import { unmeasured } from "../../../features/budget/index.js";
import { defineFeature, option, optionsOf } from "../../../features/feature.js";
import { BroodError, reportId, spend } from "../../../lifecycle/index.js";
import { endWith, type ReviewOptions } from "./reviewer.js";
import { reviewResult } from "./round.js";
import { markStart } from "./work.js";

/** Lets a run complete only once a second agent has approved its work. What that one finds is the run's next turn. */
export const review = defineFeature({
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
  hooks(core) {
    const { life } = core;
    const optionsFor = (id: string): ReviewOptions => optionsOf<ReviewOptions>(life.child(id));
    return {
      plan({ request, cwd, env, settings, spec, parent }) {
        if (request.review === undefined) {
          if (request.rounds === undefined) return;
          throw new BroodError("usage", "--rounds counts reviews. Give --review AGENT too.");
        }
        const reviewer = core.chooseAgent(parseAgentAndModel(request.review).agent, { cwd, env, settings });
        const measure = unmeasured(life, reviewer, spec, parent);
        if (!measure) return;
        const cause = `${reviewer.runner} does not tell its ${measure}, so --max-${measure} could not hold it.`;
        throw new BroodError("usage", `${cause} Choose another reviewer, or another limit.`);
      },
      runStarted(run) {
        if (run.row.reviewer) endWith(life, run, run.row.reviewer.id);
      },
      beforeSession: (run) => (optionsFor(run.child.id).review === undefined ? undefined : markStart(life, run)),
      /** An approval is of the work as it stood. */
      turnStarted(run) {
        const last = run.row.extras?.review;
        if (last?.approved) run.report({ review: { ...last, approved: false } });
      },
      beforeCompletion(run) {
        const { review, rounds = 3 } = optionsFor(run.child.id);
        if (review === undefined || run.row.extras?.review?.approved) return undefined;
        return () => reviewResult(core, run, parseAgentAndModel(review), rounds);
      },
      /** A verdict reaches the author as an objection or not at all, never as a report. */
      runEnded({ child, row }) {
        if (!optionsFor(child.id).isReviewer) return;
        const item = life.store.item(reportId({ child: child.id, run: row.number }));
        if (item) spend(life.store, item);
      },
    };
  },
});
