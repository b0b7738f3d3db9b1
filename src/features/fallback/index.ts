import { z } from "zod";
import { fallbackTarget } from "../../config/values.js";
import { type Failure, NOT_THE_TASK, type Run } from "../../lifecycle/index.js";
import { ChildTable, type Stores } from "../../store/child-table.js";
import { isOfWorktree, isTransient } from "../auto-resume/index.js";
import { defineFeature, option, optionsOf } from "../feature.js";
import { promptToContinue } from "../limits/index.js";
import { type Fallback, fallbackTo, handOver, planResumption, resumeOptions } from "./hand-over.js";

export { agentsOf, changeAgent, successorOf } from "./hand-over.js";

interface FallbackOptions {
  /** As it was asked for, which its children inherit. */
  fallback: string[];
  fallbacks?: Fallback[];
}

/** How far down its list of fallbacks a child has gone. */
const FALLBACKS_USED = new ChildTable<{ count: number }>("fallbacks_used");

/** Lets a child that is resumed go down its list from the top again. */
export function forgetFallbacks(stores: Stores, child: string): void {
  FALLBACKS_USED.delete(stores, child);
}

const TAKE_OVER =
  "The agent that began this work could not go on, and you take over from it, in the same directory. " +
  "Do not repeat the steps that it finished. Finish what it was last asked to do, and give the whole result.";

/** The runs whose latest turn has called a tool. */
const worked = new WeakSet<Run>();

/** Hands a failing run to the next agent, which finds the conversation so far in the transcript. */
export const fallback = defineFeature({
  options: {
    fallback: option(z.array(fallbackTarget), {
      flag: "--fallback <agent[:model]>",
      help: "hand the work to this agent if its provider fails",
      keep: "inherited",
    }),
  },
  migrations: { 3: FALLBACKS_USED.definition },
  followUpOptions: resumeOptions,
  hooks: (core) => ({
    plan(draft) {
      const fallbacks = optionsOf<FallbackOptions>(draft).fallback.map((target) => fallbackTo(core, target, draft));
      draft.keep({ fallbacks });
    },
    followUp: planResumption,
    turnStarted: (run) => void worked.delete(run),
    beforeEntry: (run, { kind }) => void (kind === "tool" && worked.add(run)),
    beforeFailure(run, failure, prompted) {
      const { life } = core;
      const child = life.child(run.child.id);
      if (!isTransient(child, failure) && !anotherMayDoBetter(failure, prompted && worked.has(run))) return false;
      const { spec } = child;
      if (isOfWorktree(core, child, failure)) return false;
      const { fallbacks = [] } = optionsOf<FallbackOptions>(child);
      const used = FALLBACKS_USED.get(core, child.id)?.count ?? 0;
      const isAnother = ({ agent, model }: Fallback): boolean => agent !== spec.agent || model !== spec.model;
      const at = fallbacks.findIndex((each, index) => index >= used && isAnother(each));
      const next = fallbacks[at];
      if (!next) return false;

      FALLBACKS_USED.set(core, child.id, { count: at + 1 });
      handOver(life, run, next, failure);
      if (prompted) promptToContinue(life, run, TAKE_OVER);
      return true;
    },
  }),
});

/** A provider's error that names no cause is not the task's fault if the turn had not begun on the task. */
function anotherMayDoBetter({ kind, provider }: Failure, afterWork: boolean): boolean {
  return kind === "unknown" || kind === "empty" ? provider !== undefined && !afterWork : NOT_THE_TASK.includes(kind);
}
