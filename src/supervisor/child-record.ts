import type { Core } from "../features/feature.js";
import { viewTask } from "../jobs/index.js";
import { addressOf, type ChildRow, isoTime, isTask, type Lifecycle, unread } from "../lifecycle/index.js";
import type { Item } from "../lifecycle/store.js";
import { type Child, definedOnly, isLive, type Task } from "../records.js";

/** A child as users see it. */
export function view({ life, hooks }: Core, row: ChildRow): Child {
  const { id, name, spec, state, run, task, usage, treeUsage } = row;
  const [parent] = row.ancestors;
  const model = row.model ?? spec.model;
  const waiting = life.live.get(id)?.waiting;
  const { endedAt, outcome } = (isLive(state) ? undefined : life.store.run(id, run)) ?? {};
  const items = unreadMail(life, id);
  const error = outcome?.state === "failed" ? outcome.error : undefined;
  const child: Child = definedOnly({
    ...{ id, name, agent: spec.agent, model, cwd: spec.cwd, parent, state, waiting, run, unread: items.length, task },
    ...{ createdAt: isoTime(row.createdAt), endedAt: endedAt === undefined ? undefined : isoTime(endedAt), error },
    ...{ usage, treeUsage },
  });
  return Object.assign(child, ...hooks.map((hook) => hook.describe?.(row)));
}

/** Where a child's work stands. One that is in no job is shown as a task of none. */
export function viewAsTask(core: Core, { id, job = "", key }: Child): Task {
  return viewTask(core, job, { child: id, key });
}

/** What waits for a child's next turn. The prompt that began a run is that run's task, not its mail. */
export function unreadMail({ store }: Lifecycle, child: string): Item[] {
  return unread(store, addressOf(child)).filter((item) => !isTask(item));
}
