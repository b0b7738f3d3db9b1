import type { AgentAndModel } from "../../../config/values.js";
import type { Core } from "../../../features/feature.js";
import type { Lifecycle, Report, Run } from "../../../lifecycle/index.js";
import { abortable, fail, messageOf, RunFailure, record, reportOf } from "../../../lifecycle/index.js";
import { allowRepair, raiseObjection } from "../check.js";
import { bounded } from "./prompt.js";
import { startReviewer, type Verdict } from "./reviewer.js";

const ORDER = "Mend what it found, or say why it is mistaken. Your work is then reviewed again.";
const NO_VERDICT = "Its work is kept. Put that right, then send a follow-up, which is reviewed anew.";

/** One review: it approves the work, gives the author a turn to mend it, or fails the run. */
export async function reviewResult(core: Core, run: Run, target: AgentAndModel, mostRounds: number): Promise<void> {
  const { life } = core;
  const { agent } = target;
  const earlier = { rounds: 0, findings: "", ...run.row.extras?.review };
  run.report({ review: { agent, approved: false, rounds: earlier.rounds, findings: earlier.findings } });
  const report = reportBeforeRestart(life, run) ?? (await awaitReviewer(core, run, target));
  run.scope.signal.throwIfAborted();

  const { approved, findings: whole } = verdictIn(report);
  const findings = bounded(whole);
  const rounds = earlier.rounds + 1;
  run.save({ reviewer: undefined });
  run.report({ review: { agent, approved, rounds, findings } });
  if (approved) return record(life, run, { kind: "notice", text: `${agent} approved the work.` });
  const summary = `The reviewer, ${agent}, did not approve the work (review ${rounds} of ${mostRounds}).`;
  const details = findings.trim() || "It gave no reason.";
  allowRepair(run);
  raiseObjection(life, run, { kind: "review", summary, details }, rounds < mostRounds ? ORDER : undefined);
}

/** That of a reviewer which an earlier supervisor started, unless it was cut off or the author has worked since. */
function reportBeforeRestart(life: Lifecycle, { row }: Run): Report | undefined {
  if (row.reviewer?.generation !== row.generation) return undefined;
  const report = reportOf(life.store, { child: row.reviewer.id, run: 1 });
  return report.state === "failed" && report.error.kind === "interrupted" ? undefined : report;
}

async function awaitReviewer(core: Core, run: Run, target: AgentAndModel): Promise<Report> {
  const goOn = run.waitOn({ on: "children" }, false);
  try {
    const { child, ended } = await startReviewer(core, run, target).catch((error: unknown) => {
      throw new RunFailure(fail("review", `The review could not begin: ${messageOf(error)}`, NO_VERDICT));
    });
    await abortable(ended, run.scope.signal);
    return reportOf(core.life.store, { child: child.id, run: 1 });
  } finally {
    goOn();
  }
}

/** Throws the author's failure if there is none. */
function verdictIn(report: Report): Verdict {
  if (report.state === "completed") return report.output as Verdict;
  const who = `The reviewer, ${report.agent} (${report.child}),`;
  if (report.state === "cancelled") throw new RunFailure(fail("review", `${who} was cancelled.`, NO_VERDICT));
  const { kind, message } = report.error;
  throw new RunFailure(
    kind === "budget" ? report.error : fail("review", `${who} failed (${kind}): ${message}`, NO_VERDICT),
  );
}
