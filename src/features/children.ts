import { isSlashCommand } from "../agents/slash-command.js";
import { type Address, addressOf, type ChildRow, type Lifecycle, type RunRow } from "../lifecycle/index.js";

declare module "../lifecycle/store.js" {
  interface RunRow {
    /** The process that hands an unattended run's environment to the next daemon, and how many such it has had. */
    restarter?: { token: string; count: number };
  }
}

/** An inbox's own children, each followed by its descendants. */
export function childrenBelow(life: Lifecycle, inbox: Address): ChildRow[] {
  return life.store.children({ reportsTo: inbox }).flatMap((row) => [row, ...childrenBelow(life, addressOf(row.id))]);
}

/** The row of a child's current or last run. A live run's is the one that it holds, so a change to it lasts. */
export function lastRun(life: Lifecycle, { id, run }: ChildRow): RunRow | undefined {
  return life.live.get(id)?.row ?? life.store.run(id, run);
}

/** An agent knows a slash command only if nothing comes before it, so such a child can be given no briefing. */
export function isGivenSlashCommand({ task }: ChildRow): boolean {
  return isSlashCommand(task);
}

/** Changes the report of a run, also once that has ended. */
export function amendReport(life: Lifecycle, row: RunRow | undefined, extras: RunRow["extras"]): void {
  if (row && extras) life.store.saveRun(Object.assign(row, { extras: { ...row.extras, ...extras } }));
}

/** Oldest first, and the last as `lastRun` gives it. */
export function runsOf(life: Lifecycle, child: ChildRow): RunRow[] {
  const earlier = Array.from({ length: child.run - 1 }, (_, before) => life.store.run(child.id, before + 1));
  return [...earlier, lastRun(life, child)].filter((row) => row !== undefined);
}

/** Whether a child's work is to land, or it reviews such work. Nobody is expected to be there for its mishaps. */
export function isUnattended({ spec }: Pick<ChildRow, "spec">): boolean {
  const { landing, reviewsForLanding } = spec.options as { landing?: object; reviewsForLanding?: boolean };
  return landing !== undefined || reviewsForLanding === true;
}
