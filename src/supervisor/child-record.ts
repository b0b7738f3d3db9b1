import type { Core } from "../features/feature.js";
import { addressOf, type Child, type ChildRow, isLive, isoTime, isTask, unread } from "../lifecycle/index.js";

/** A child as users see it. */
export function view({ life, hooks }: Core, row: ChildRow): Child {
  const { id, name, spec, state, run, task, usage, treeUsage } = row;
  const [parent] = row.ancestors;
  const model = row.model ?? spec.model;
  const waiting = life.live.get(id)?.waiting;
  const { endedAt, outcome } = (isLive(state) ? undefined : life.store.run(id, run)) ?? {};
  // The prompt that began a run is that run's task, not its mail.
  const items = unread(life.store, addressOf(id)).filter((item) => !isTask(item));
  const child: Child = {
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
    task,
    createdAt: isoTime(row.createdAt),
    ...(endedAt !== undefined && { endedAt: isoTime(endedAt) }),
    ...(outcome?.state === "failed" && { error: outcome.error }),
    ...(usage && { usage: { ...usage } }),
    ...(treeUsage && { treeUsage: { ...treeUsage } }),
  };
  return Object.assign(child, ...hooks.map((hook) => hook.describe?.(row)));
}
