import { isoTime } from "../lifecycle/clock.js";
import { isPrompt, unread } from "../lifecycle/delivery.js";
import { addressOf, isWithin, type Lifecycle } from "../lifecycle/lifecycle.js";
import { type Child, isLive, type Report } from "../lifecycle/records.js";
import type { Address, ChildRow } from "../lifecycle/store.js";
import { reportOf } from "../lifecycle/transcript.js";

/** A child as users see it. */
export function view(life: Lifecycle, row: ChildRow): Child {
  const { id, name, spec, state, run, usage, treeUsage } = row;
  const [parent] = row.ancestors;
  const model = row.model ?? spec.model;
  const waiting = life.live.get(id)?.waiting;
  // The prompt that began a run is that run's task, not its mail.
  const items = unread(life.store, addressOf(id)).filter((item) => !(isPrompt(item) && item.enteredRun));
  return {
    id,
    ...(name && { name }),
    agent: spec.agent,
    ...(model && { model }),
    cwd: spec.cwd,
    ...(parent && { parent }),
    state,
    ...(waiting && { waiting }),
    run,
    unread: items.length,
    createdAt: isoTime(row.createdAt),
    ...(usage && { usage: { ...usage } }),
    ...(treeUsage && { treeUsage: { ...treeUsage } }),
  };
}

export function lastReport(life: Lifecycle, { id, state, run }: ChildRow): Report | undefined {
  const ended = isLive(state) ? run - 1 : run;
  return ended > 0 ? reportOf(life.store, { child: id, run: ended }) : undefined;
}

/** The live children, or all; everywhere, or from `top` down. */
export function listRows(life: Lifecycle, all: boolean, top: ChildRow | undefined): ChildRow[] {
  if (!top) return life.store.children(all ? "all" : "live");
  return life.store.children({ root: top.root }).filter((row) => isWithin(row, top.id) && (all || isLive(row.state)));
}

/** An inbox's own children, each followed by its descendants. */
export function rowsBelow(life: Lifecycle, inbox: Address): ChildRow[] {
  return life.store.children({ reportsTo: inbox }).flatMap((row) => [row, ...rowsBelow(life, addressOf(row.id))]);
}
