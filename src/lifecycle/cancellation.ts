// Law 2. Cancelled alone.
import { decide } from "./decision.js";
import { unlessHalted } from "./halt.js";
import { isWithinAny, type Lifecycle } from "./lifecycle.js";
import type { Outcome } from "./records.js";
import type { Run } from "./run.js";

const CANCELLED: Outcome = { state: "cancelled" };

/** Cancels a child's run and its foreground children. Resolves with the runs that ended, once they have. */
export async function cancel(life: Lifecycle, id: string): Promise<Run[]> {
  const run = life.live.get(id);
  if (!run) return [];
  decide(life, run, CANCELLED);
  await run.ended;
  return withForeground(run);
}

/** Background descendants too. Until all have ended, nothing in these subtrees can start or be woken. */
export async function cancelTrees(life: Lifecycle, ids: string[], outcome: Outcome = CANCELLED): Promise<Run[]> {
  const tops = new Set(ids);
  life.closing.add(tops);
  const runs = [...life.live.values()].filter((run) => isWithinAny(run.child, tops));
  await stopAll(life, runs, outcome);
  life.closing.delete(tops);
  return runs;
}

export async function shutDown(life: Lifecycle): Promise<void> {
  life.stopped = true;
  await stopAll(life, [...life.live.values()], CANCELLED);
}

async function stopAll(life: Lifecycle, runs: Run[], outcome: Outcome): Promise<void> {
  for (const run of runs) unlessHalted(life, () => decide(life, run, outcome));
  await Promise.all(runs.map((run) => run.ended));
}

function withForeground(run: Run): Run[] {
  return [run, ...run.cancelled.flatMap(withForeground)];
}
