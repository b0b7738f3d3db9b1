// A fault that several tasks of a job have met would meet the others too, so those are not started.
import { isUnattended } from "../features/children.js";
import { emit } from "../features/events/index.js";
import { type Core, perSupervisor } from "../features/feature.js";
import { decide, type FailureKind, fail, type Run } from "../lifecycle/index.js";

const SEVERAL = 3;

const OF_AN_ACCOUNT: FailureKind[] = ["auth", "billing"];

/** How often a fault has been met, and when first. */
type Tally = { count: number; since: number };

/** By group, and then by fault. */
const talliesOf = perSupervisor(() => new Map<string, Map<string, Tally>>());

/** Counts the fault that a run has ended on. At the third alike, the runs of its job that have not begun end as blocked. */
export function pauseOnSharedFault(core: Core, run: Run): void {
  const { life } = core;
  const child = life.child(run.child.id);
  const { id: group } = child.spec.group ?? {};
  if (group === undefined || child.spec.partOfParent || !isUnattended(child)) return;
  const all = talliesOf(core);
  const tallies = all.get(group) ?? new Map<string, Tally>();
  const fault = sharedFaultOf(run, child.spec.agent);

  // Work that began before a fault says nothing of whether that is over.
  if (run.row.extras?.merge?.state === "merged")
    for (const [same, { since }] of tallies) if ((run.row.workingSince ?? 0) > since) tallies.delete(same);
  if (!fault) return void (tallies.size === 0 && all.delete(group));
  const { count = 0, since = life.clock.now() } = tallies.get(fault.same) ?? {};
  all.set(group, tallies.set(fault.same, { count: count + 1, since }));
  if (count + 1 < SEVERAL) return;

  all.delete(group);
  const isUnbegun = ({ slot, row }: Run): boolean => slot.tree === group && row.generation === 0 && !row.outcome;
  const unbegun = [...life.live.values()].filter(
    (other) => isUnbegun(other) && life.child(other.child.id).ancestors[0] === child.ancestors[0],
  );
  if (unbegun.length === 0) return;
  const reason = `The job was paused, since ${SEVERAL} tasks met the same fault: ${fault.message}`;
  emit(life, child.id, { type: "paused", reason });
  const error = fail("blocked", reason, "Put that right, then run the same command again.");
  for (const other of unbegun) decide(life, other, { state: "failed", error });
}

/** Of the setup, a launch, a sign-in or the branch's own check. Two faults are alike if `same` is. */
function sharedFaultOf({ row }: Run, agent: string): { same: string; message: string } | undefined {
  const { outcome, extras: { merge } = {}, reviewerFailure } = row;
  // Only a branch that fails by itself is refused with a check's output.
  if (merge?.state === "refused" && merge.output !== undefined) return { same: "check", message: merge.reason };
  if (outcome?.state !== "failed") return undefined;
  const { kind, message } = outcome.error;
  if (kind === "launch") return { same: message.split(". ")[0] ?? "", message };
  if (OF_AN_ACCOUNT.includes(kind)) return { same: `${kind} ${agent}`, message };
  const isOfReviewer = reviewerFailure && [...OF_AN_ACCOUNT, "launch"].includes(reviewerFailure);
  return isOfReviewer ? { same: `review ${reviewerFailure}`, message } : undefined;
}
