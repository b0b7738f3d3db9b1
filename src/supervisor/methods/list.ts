import { z } from "zod";
import { duration, name } from "../../config/values.js";
import { childrenBelow } from "../../features/children.js";
import { id } from "../../features/feature.js";
import type { Child, ChildRow, Lifecycle, Report } from "../../lifecycle/index.js";
import { isLive, isWithin, reportOf } from "../../lifecycle/index.js";
import type { Task } from "../../records.js";
import { matchingChildren } from "../../store/matching-children.js";
import { worktreePlanOf } from "../../worktrees/index.js";
import { inbox, method, type OwnCall } from "../call.js";
import { view, viewAsTask } from "../child-record.js";

export interface Shown {
  child: Child;
  /** Of its last run that has ended. */
  report?: Report;
  /** Of a child with a worktree: where its work stands. */
  task?: Task;
}

export interface Listing {
  /** Oldest first, so a parent comes before its children. */
  children: Child[];
  revision: number;
}

export const show = method({
  input: z.strictObject({ id, inbox }),
  access: "tree",
  route: "read",
  handle(call, request): Shown {
    const child = call.find(request.id);
    const shown = view(call, child);
    const task = worktreePlanOf(child) && viewAsTask(call, shown);
    return { child: shown, report: lastReport(call.life, child), task };
  },
});

const listInput = z.strictObject({
  /** Ended children too. */
  all: z.boolean().optional(),
  /** Only this child and its descendants. */
  under: id.optional(),
  /** Only the caller's own children and their descendants. */
  mine: z.boolean().optional(),
  /** Only the live ones that do not wait for a slot, which are few however long the queue is. */
  active: z.boolean().optional(),
  /** Each of these four searches ended children too. */
  job: name.optional(),
  state: z.enum(["foreground", "background", "completed", "failed", "cancelled"]).optional(),
  agent: z.string().min(1).optional(),
  since: duration.optional(),
  inbox,
  /** Answer only once some child has changed since this revision. */
  after: z.number().optional(),
});

export const list = method({
  input: listInput,
  access: "tree",
  route: "read",
  async handle(call, request): Promise<Listing> {
    const { life, actor, find, signal } = call;
    const by = actor();
    const reference = request.under ?? (by.child && life.child(by.child).root);
    const top = reference === undefined ? undefined : find(reference);
    await life.changes.until("tree", () => life.changes.revision !== request.after || undefined, signal);
    return { children: listRows(call, request, top).map((row) => view(call, row)), revision: life.changes.revision };
  },
});

function lastReport(life: Lifecycle, { id, state, run }: ChildRow): Report | undefined {
  const ended = isLive(state) ? run - 1 : run;
  return ended > 0 ? reportOf(life.store, { child: id, run: ended }) : undefined;
}

/** Those that every part of the request selects, from `top` down. */
function listRows(call: OwnCall, request: z.output<typeof listInput>, top: ChildRow | undefined): ChildRow[] {
  const { life, database } = call;
  const { mine, active, job, state, agent, since } = request;
  const searching = (state ?? agent ?? since) !== undefined;
  const all = request.all || searching || job !== undefined;
  const criteria = { state, agent, since: since === undefined ? undefined : life.clock.now() - since };
  const selections = [
    mine && childrenBelow(life, call.actor().address),
    job !== undefined && call.treesOfJob(job),
    active && activeRows(life),
    searching && matchingChildren(database, criteria).map((id) => life.child(id)),
  ].filter((rows) => Array.isArray(rows));
  const [first = life.store.children(top ? { root: top.root } : all ? "all" : "live"), ...others] = selections;
  const sets = others.map((rows) => new Set(rows.map(({ id }) => id)));
  return first.filter(
    (row) => (all || isLive(row.state)) && (!top || isWithin(row, top.id)) && sets.every((ids) => ids.has(row.id)),
  );
}

function activeRows(life: Lifecycle): ChildRow[] {
  return [...life.live.values()].filter((run) => run.waiting?.on !== "slot").map((run) => life.child(run.child.id));
}
