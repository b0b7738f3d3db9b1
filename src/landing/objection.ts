import type { FailureKind, Lifecycle, Message, Run } from "../lifecycle/index.js";
import { decide, defuse, fail, promptAgain, record } from "../lifecycle/index.js";

/** Why a result is not accepted. */
export interface Objection {
  kind: FailureKind;
  /** One sentence, and the evidence for it. */
  summary: string;
  details: string;
}

declare module "../lifecycle/store.js" {
  interface RunRow {
    /** The ids of the prompts in its transcript that put an objection to it. */
    objections?: string[];
  }
}

/** Of the evidence: what fits in a failure's message. */
const SHOWN_DETAILS = 1500;

/** Gives the run a turn to meet the objection, which ends with the `order`. With no order left, the run fails. */
export function raiseObjection(life: Lifecycle, run: Run, { kind, summary, details }: Objection, order?: string): void {
  if (order === undefined) {
    record(life, run, { kind: "notice", text: `${summary}\n${details}` });
    decide(life, run, { state: "failed", error: fail(kind, `${summary} ${details.slice(-SHOWN_DETAILS)}`) });
    return;
  }
  promptAgain(life, run, `${summary}\n\n${defuse(details)}\n\n${order}`);
  const { id } = run.child;
  run.save({ objections: [...(run.row.objections ?? []), `${id}.${life.store.lastPosition(id)}`] });
}

/** Whether that prompt is one of `raiseObjection`, and so no part of the task. */
export function isObjection(life: Lifecycle, { id, child, run }: Message): boolean {
  return life.store.run(child, run)?.objections?.includes(id) ?? false;
}
