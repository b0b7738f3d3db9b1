import type { Core } from "../features/feature.js";
import { addressOf, type ChildRow, isoTime, isTask, unread } from "../lifecycle/index.js";
import { type Child, definedOnly, isLive } from "../records.js";

/** A child as users see it. */
export function view({ life, hooks }: Core, row: ChildRow): Child {
  const { id, name, spec, state, run, task, usage, treeUsage } = row;
  const [parent] = row.ancestors;
  const model = row.model ?? spec.model;
  const waiting = life.live.get(id)?.waiting;
  const { endedAt, outcome } = (isLive(state) ? undefined : life.store.run(id, run)) ?? {};
  // The prompt that began a run is that run's task, not its mail.
  const items = unread(life.store, addressOf(id)).filter((item) => !isTask(item));
  const error = outcome?.state === "failed" ? outcome.error : undefined;
  const child: Child = definedOnly({
    ...{ id, name, agent: spec.agent, model, cwd: spec.cwd, parent, state, waiting, run, unread: items.length, task },
    ...{ createdAt: isoTime(row.createdAt), endedAt: endedAt === undefined ? undefined : isoTime(endedAt), error },
    ...{ usage, treeUsage },
  });
  return Object.assign(child, ...hooks.map((hook) => hook.describe?.(row)));
}
